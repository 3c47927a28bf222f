import './entropy.ts';
import { Project } from '@crabrix/project';
import { MemoryStore, Session } from '@crabrix/relay';
import { afterEach, describe, expect, test, vi } from 'vitest';
import * as Y from 'yjs';
import { Throttle } from '../../packages/room/src/async/throttle.ts';
import { Restoration } from '../../packages/room/src/connection/restoration.ts';
import { Publisher } from '../../packages/room/src/content/publisher.ts';
import { Outbox } from '../../packages/room/src/writes/outbox.ts';
import type { RunOptions } from './run.ts';
import { simulate } from './simulate.ts';

const seeds = (from: number, count: number) => Array.from({ length: count }, (_, index) => from + index);

async function runAll(chosen: number[], options?: RunOptions) {
  const totals: Record<string, number> = {};
  const failures: string[] = [];
  for (const seed of chosen) {
    const { violations, ledger } = await simulate(seed, options);
    if (violations[0]) failures.push(`npm run simulate -- 1 --from ${seed} --trace: ${violations[0]}`);
    const outcomes = [...ledger.commits.values()].map(({ outcome }) => [outcome, 1] as const);
    for (const [name, count] of [...Object.entries(ledger.counts), ...outcomes])
      totals[name] = (totals[name] ?? 0) + count;
  }
  return { failures, totals };
}

test('under every fault, no acknowledged edit is lost, no commit lands twice and everyone converges', async () => {
  const { failures, totals } = await runAll(seeds(1, 300));
  expect(failures).toEqual([]);
  // The seeds have to reach the hard parts.
  for (const name of [
    'conflicts',
    'fullRooms',
    'snapshots',
    'restores',
    'racingSeeds',
    'enclosures',
    'landed',
    'refused',
    'unknown',
  ]) {
    expect(totals[name], name).toBeGreaterThan(10);
  }
}, 180_000);

test('the same holds with real cryptography and compression', async () => {
  expect((await runAll(seeds(1001, 40), { crypto: 'real' })).failures).toEqual([]);
});

test.each(['cheap', 'real'] as const)(
  'a seed replays frame for frame, whatever ran before it (%s crypto)',
  async (crypto) => {
    const frames = async (seed: number) => (await simulate(seed, { crypto, record: true })).frames.digest('hex');
    const first: string[] = [];
    for (const seed of seeds(1, 8)) first.push(await frames(seed));
    for (const seed of seeds(1, 8).reverse()) expect(await frames(seed)).toBe(first[seed - 1]);
    expect(new Set(first).size).toBe(8);
  },
);

describe('the simulation notices', { timeout: 300_000 }, () => {
  afterEach(() => vi.restoreAllMocks());

  async function expectViolation(pattern: RegExp) {
    for (const seed of seeds(1, 3000)) {
      if ((await simulate(seed)).violations.some((violation) => pattern.test(violation))) return;
    }
    expect.unreachable(`No seed reported ${pattern}.`);
  }

  test.each([
    ['exact', 'merge'],
    ['merge', 'always'],
  ] as const)('a store that takes the condition %s for %s', async (asked, taken) => {
    const { append } = MemoryStore.prototype;
    vi.spyOn(MemoryStore.prototype, 'append').mockImplementation(function (this: MemoryStore, claim, entry) {
      return append.call(this, claim, { ...entry, condition: entry.condition === asked ? taken : entry.condition });
    });
    await expectViolation(/broke its condition/);
  });

  test('an outbox that drops typing when its socket is lost', async () => {
    const { send } = Outbox.prototype as any;
    vi.spyOn(Outbox.prototype as any, 'send').mockImplementation(async function (this: Outbox, update) {
      await send.call(this, update);
      return true;
    });
    await expectViolation(/is saved, and it is not/);
  });

  test('an editor that does not publish what a restored room lacks', async () => {
    const { emit } = Restoration.prototype as any;
    vi.spyOn(Restoration.prototype as any, 'emit').mockImplementation(function (this: Restoration, name, event) {
      return name === 'lacked' ? this.published() : emit.call(this, name, event);
    });
    await expectViolation(/acknowledged edit .* was lost/);
  });

  test('a relay that does not fence the old socket of a client that has reconnected', async () => {
    const store = MemoryStore.prototype as any;
    const { refuse } = Session.prototype;
    vi.spyOn(Session.prototype, 'refuse').mockImplementation(function (this: Session, reason) {
      if (reason !== 'displaced') refuse.call(this, reason);
    });
    const { holds } = store;
    vi.spyOn(store, 'holds').mockImplementation(function (this: any, check: any, ...rest) {
      return check.else === 'displaced' || holds.call(this, check, ...rest);
    });
    await expectViolation(/applied twice/);
  });

  test('an editor that does not upload what a restored room lacks', async () => {
    vi.spyOn(Publisher.prototype as any, 'replenish').mockImplementation(async () => {});
    await expectViolation(/Content was lost/);
  });

  test('a purge that leaves its blob', async () => {
    vi.spyOn(Publisher.prototype, 'discard').mockImplementation(() => {});
    await expectViolation(/purged blob is still/);
  });

  test('editors that each seed a file in their own way', async () => {
    const { seed } = Project.prototype;
    vi.spyOn(Project.prototype, 'seed').mockImplementation(function (this: Project, id) {
      if (!seed.call(this, id)) return undefined;
      const own = new Y.Doc();
      Y.applyUpdate(own, Y.encodeStateAsUpdate(this.doc));
      own
        .getMap<Y.Map<unknown>>('files')
        .get(id)!
        .set('text', new Y.Text(this.blobsOf(id)[0]!.text));
      return { client: own.clientID, update: Y.encodeStateAsUpdate(own, Y.encodeStateVector(this.doc)) as any };
    });
    await expectViolation(/is saved, and it is not|was lost/);
  });

  test('a timer that outlives its room', async () => {
    vi.spyOn(Throttle.prototype, 'stop').mockImplementation(() => {});
    await expectViolation(/still has \d+ timers/);
  });
});
