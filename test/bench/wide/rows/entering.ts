import assert from 'node:assert/strict';
import { Crabrix } from '@crabrix/sdk';
import { timed } from '../../figures.ts';
import { until } from '../peer.ts';
import type { Steps } from '../steps.ts';

/** Leaves the driver and the peer in a room that the peer made. */
export async function entering(steps: Steps): Promise<void> {
  const { peer, subject } = steps;
  const { sample } = peer;
  await steps.always('start', async () => {
    await steps.driver?.close();
    return timed(async () => (steps.driver = await subject.start(peer.relay)));
  });
  const create = (input: object): Promise<number> => steps.call('create', input, ({ link }) => peer.inspect(link));
  await steps.row('create from a folder*', () => create({ folder: peer.checkout() }));
  const isCreator = await steps.row('create*', () => create(peer.project));
  if (isCreator) await door(steps);
  await steps.always('connect*', async () => {
    await peer.create();
    // The page shows no revision.
    return steps.call('connect', { link: peer.link }, ({ firstLine, revision }) =>
      firstLine ? assert(sample.files[sample.entryFile]!.startsWith(firstLine)) : assert.equal(revision, peer.revision),
    );
  });
}

async function door(steps: Steps): Promise<void> {
  const { client, link } = steps.peer;
  const isLocked = (locked: boolean) => () => until('the door', async () => (await client.status()).locked === locked);
  const lock = (locked: boolean): Promise<number> => steps.call('lock', { locked }, isLocked(locked));
  await steps.row('door, lock', () => lock(true).finally(() => lock(false)));
  await steps.row('door, remove', async () => {
    const guest = new Crabrix({ name: 'Guest', prefetch: false });
    const { id } = (await guest.connect(link)).participants.find(({ self }) => self)!;
    await until('the guest', async () => (await client.status()).participants.some((each) => each.id === id));
    const ms = await steps.call('remove', { participantId: id }, isLocked(true));
    guest.close();
    await lock(false);
    return ms;
  });
}

/** Leaves the driver a viewer. */
export async function asking(steps: Steps): Promise<void> {
  const { peer } = steps;
  const ask = async (): Promise<number> => {
    await steps.driver.close();
    steps.driver = await steps.subject.start(peer.relay);
    await steps.driver.call('connect', await peer.client.share('view').then(({ link }) => ({ link })));
    const heard = peer.next('question');
    return steps.call('ask', { text: 'Why?' }, async () => assert.equal((await heard).text, 'Why?'));
  };
  await steps.row("door, a viewer's question", ask, 1);
}
