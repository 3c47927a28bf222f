import assert from 'node:assert/strict';
import { type Figures, median, timed } from '../figures.ts';
import type { Driver, Interface } from './driver.ts';
import { type Peer, until } from './peer.ts';
import { PROBE_OUTPUT, PROBE_START, STEPS } from './samples.ts';

/** A step is repeated up to `STEPS` times, and no more once it has taken this long. */
const ENOUGH_MS = 250;

/** Times every feature that an interface has, checking each result. */
export async function measureFeatures({ start, lacks }: Interface, peer: Peer, skipped: RegExp[]): Promise<Figures> {
  const figures: Figures = {};
  const { script, sample, client } = peer;
  const { path } = script;
  const entryLines = sample.files[sample.entryFile]!.split('\n');
  let driver!: Driver;

  const row = async (name: string, step: () => Promise<number>, times = STEPS): Promise<void> => {
    if ([lacks, ...skipped].some((pattern) => pattern?.test(name))) return;
    const taken: number[] = [];
    const enoughAt = performance.now() + ENOUGH_MS;
    do taken.push(await step());
    while (taken.length < times && performance.now() < enoughAt);
    figures[name] = median(taken);
  };
  const call = async (tool: string, input: object, check: (result: any) => unknown): Promise<number> => {
    const { ms, result } = await driver.call(tool, input);
    assert(!result.error, `${tool}: ${JSON.stringify(result)}`);
    await check(result);
    return ms;
  };
  const isCurrent = ({ revision }: any): void => assert.equal(revision, peer.revision);
  const edit = (expectedRevision: string, merge: boolean): Promise<number> =>
    call('apply_changes', { expectedRevision, merge, changes: script.next() }, ({ revision }) =>
      peer.confirm(revision),
    );
  /** Each job has new source, so none is answered from a cache. */
  const job = async (operation: string, check: (job: any) => unknown, more = {}): Promise<number> => {
    await peer.edit();
    return call('runtime_start', { target: 'self', operation, sourceRevision: peer.revision, ...more }, check);
  };
  const isOk = (job: any): void => assert.equal(job.outcome, 'ok', JSON.stringify(job));

  try {
    await row('start', async () => {
      await driver?.close();
      return timed(async () => (driver = await start(peer.relay)));
    });
    await row('create', () =>
      call('create', peer.project, async ({ link }) => peer.confirm((await client.connect(link)).revision)),
    );
    await row('connect', async () => {
      await peer.create();
      // The page shows no revision.
      return call('connect', { link: peer.link }, (result) =>
        'firstLine' in result ? assert.equal(result.firstLine, entryLines[0]) : isCurrent(result),
      );
    });
    await row('status', () => call('status', {}, isCurrent));
    await row('read the largest file', () =>
      call('read_file', { path }, ({ text }) => assert(text === script.files[path], 'The text differs.')),
    );
    await row('apply, exact', () => edit(peer.revision, false));
    await row('apply, merged', async () => {
      const { revision } = peer;
      await peer.edit();
      return edit(revision, true);
    });
    await row('plan', () =>
      call('plan_changes', { operations: [{ kind: 'move', file: { path }, path: 'moved.rs' }] }, ({ files }) =>
        assert.equal(files[0].path, 'moved.rs'),
      ),
    );
    await row('select', () =>
      call('select', { path, match: script.line }, ({ anchor }) =>
        assert.equal(anchor, script.files[path]!.indexOf(script.line)),
      ),
    );
    await row('share', () => call('handoff', {}, ({ link }) => assert.equal(link, peer.link)));
    // A download also has a manifest.
    await row('save', () =>
      call('snapshot', {}, ({ document }) => {
        for (const [path, text] of Object.entries(script.files)) assert(document.files[path] === text, path);
      }),
    );

    await row('first check', () => job('check', isOk), 1);
    await row('check', () => job('check', isOk));
    const run = (): Promise<number> => job('run', ({ stdout }) => assert.equal(stdout, PROBE_OUTPUT));
    await row('first run', run, 1);
    await row('run', run);

    let line = entryLines.indexOf(PROBE_START) + 1;
    let paused: object | undefined;
    const isAtLine = ({ job, location }: any): void => {
      assert.equal(location?.line, line);
      paused = { job, sourceRevision: peer.revision };
    };
    await row(
      'debug, to a breakpoint',
      () => job('debug', isAtLine, { breakpoints: [{ path: sample.entryFile, line }] }),
      1,
    );
    if (paused) {
      await row('debug, a step', () => {
        line++;
        return call('runtime_control', { ...paused, operation: 'step', mode: 'over' }, isAtLine);
      });
    }
  } finally {
    await driver?.close();
  }
  await until('the seat to be free', async () => (await client.status()).participants.length === 1);
  return figures;
}
