import assert from 'node:assert/strict';
import { Crabrix } from '@crabrix/sdk';
import { type Figures, median, timed } from '../../figures.ts';
import { libraryWith } from '../interfaces.ts';
import { type Peer, until } from '../peer.ts';
import { NEEDLE, Script } from '../samples.ts';

const WARM_UP = 1500;
const LATE = 10_000;
/** A young room is measured from its 1st edit to its 19th. */
const WINDOW = 19;
const YOUNG_ROOMS = 5;

/** What an edit, a read and joining cost through the library in a young room and in an old one, with the peer attached. */
export async function measureHistory(peer: Peer, seed: number): Promise<{ young: Figures; old: Figures }> {
  const driver = await libraryWith().start(peer.relay);
  let revision = '';

  const apply = async (expectedRevision: string, changes: object, merge = false): Promise<number> => {
    const { ms, result } = await driver.call('apply_changes', { expectedRevision, changes, merge });
    revision = result.revision ?? assert.fail(JSON.stringify(result));
    return ms;
  };
  const overtake = async (): Promise<void> => {
    await peer.confirm(revision);
    await peer.edit();
  };
  const edits = {
    'an exact edit': () => apply(revision, peer.script.next()),
    async 'a merged edit'() {
      await overtake();
      return apply(revision, peer.script.next(), true);
    },
    async 'an edit after a conflict'() {
      await overtake();
      const changes = peer.script.next();
      const { result } = await driver.call('apply_changes', { expectedRevision: revision, changes });
      assert.equal(result.error?.code, 'REVISION_CONFLICT');
      return apply(result.error.details.revision, changes);
    },
    /** The relay refuses one of the two, and its client builds it again. */
    async 'two merged at once, until both have landed'() {
      await peer.confirm(revision);
      const [base, changes] = [revision, peer.script.next()];
      const theirs = () => peer.client.apply({ expectedRevision: base, changes, merge: true });
      const ms = await timed(() => Promise.all([apply(base, peer.script.next(), true), theirs()]));
      await until('both edits', async () => {
        ({ revision } = (await driver.call('status')).result);
        return revision === (await peer.client.status()).revision;
      });
      return ms;
    },
  };
  const afterAnEdit = (tool: string, input: () => object | Promise<object>) => async (): Promise<number> => {
    const given = await input();
    await edits['an exact edit']();
    const { ms, result } = await driver.call(tool, given);
    assert(!result.error, JSON.stringify(result));
    return ms;
  };
  const cursor = async (): Promise<string> => (await driver.call('status')).result.cursor;
  const rows = {
    ...edits,
    status: afterAnEdit('status', () => ({})),
    'status since an edit, with its diff': afterAnEdit('status', async () => ({
      since: await cursor(),
      includeDiff: true,
    })),
    'read a file': afterAnEdit('read_file', () => ({ path: peer.script.path })),
    search: afterAnEdit('search', () => ({ pattern: NEEDLE })),
    message: afterAnEdit('apply_changes', () => ({ message: 'Hello' })),
    async connect() {
      const guest = new Crabrix();
      return timed(() => guest.connect(peer.link)).finally(() => guest.close());
    },
  };
  const repeat = async (edit: () => Promise<number>, count: number): Promise<number[]> => {
    const taken: number[] = [];
    while (taken.length < count) taken.push(await edit());
    await peer.confirm(revision);
    return taken;
  };
  const newRoom = async (): Promise<void> => {
    peer.script = new Script(peer.sample, seed);
    await peer.create();
    ({ revision } = (await driver.call('connect', { link: peer.link })).result);
  };

  const [young, old]: [Figures, Figures] = [{}, {}];
  try {
    await newRoom();
    await repeat(edits['an exact edit'], WARM_UP);
    for (const edit of Object.values(rows)) await repeat(edit, WARM_UP / 10);
    for (const [name, edit] of Object.entries(rows)) {
      const taken: number[] = [];
      for (let room = 0; room < YOUNG_ROOMS; room++) {
        await newRoom();
        taken.push(...(await repeat(edit, WINDOW)));
      }
      young[name] = median(taken);
    }
    await newRoom();
    await repeat(edits['an exact edit'], LATE);
    for (const [name, edit] of Object.entries(rows)) old[name] = median(await repeat(edit, WINDOW * YOUNG_ROOMS));
  } finally {
    await driver.close();
  }
  return { young, old };
}
