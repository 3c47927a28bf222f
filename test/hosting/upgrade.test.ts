// redis-0.1.0.json holds every key that Crabrix 0.1.0 left in Valkey when its relay was killed, and what its clients
// then showed. One room has a snapshot, a tail, typing, deleted files and messages. The other had been ended.
import { parseLink, systemClock } from '@crabrix/protocol';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { describeWith } from '../support/programs.ts';
import { failure, joined, newClient, startRelay, typist } from '../support/rooms.ts';
import left from './redis-0.1.0.json' with { type: 'json' };
import { startValkey } from './servers.ts';

describeWith('valkey-server', 'a room that 0.1.0 left in Redis', (valkeyServer) => {
  /** The relay's clock goes on from when the data was made, so the room never expires. */
  async function upgrade(hasRestarted: boolean) {
    const { url: store } = await startValkey(valkeyServer);
    const redis = new Redis(store);
    onTestFinished(() => redis.disconnect());
    for (const [key, command] of Object.entries<Record<string, any[]>>(left.keys)) {
      const [name, values] = Object.entries(command)[0]!;
      await redis.call(
        name,
        key,
        ...values.map((value) => (value.base64 ? Buffer.from(value.base64, 'base64') : value)),
      );
    }
    const offset = left.madeAt - Date.now();
    const relay = await startRelay({ store, clock: { ...systemClock, now: () => Date.now() + offset } });
    for (const key of hasRestarted ? [] : await redis.keys('*:room:*')) {
      await redis.hset(key, 'life', (await redis.get('crabrix:0:life'))!);
    }
    return { relay, redis, link: (token: string) => `${relay.url}/r#${token}` };
  }

  test.each([false, true])(
    'opens whole under its old links, and goes on (store restarted: %s)',
    async (hasRestarted) => {
      const { link } = await upgrade(hasRestarted);
      const [viewer, editor] = [await joined(link(left.viewToken)), await joined(link(left.editToken))];
      for (const client of [viewer, editor]) {
        expect(await client.snapshot({ includeRecoveryText: true })).toMatchObject({
          ...left.snapshot,
          revision: expect.any(String),
        });
        expect((await client.status()).events.filter(({ kind }) => kind === 'message')).toEqual(left.messages);
      }
      expect(await editor.applyOperations(left.lastCall as never)).toMatchObject({ alreadyApplied: true });

      const changes = [
        { path: 'src/new.rs', edits: [{ oldText: 'true', newText: 'false' }] },
        { path: 'src/newer.rs', text: '// In a blob.\n' },
      ];
      await editor.apply({ expectedRevision: (await editor.status()).revision, changes, merge: true });
      (await typist(link(left.editToken))).type('docs/notes.md', 0, 'Typed. ');
      const { files } = left.snapshot.document;
      await expect
        .poll(async () => (await viewer.snapshot()).document.files)
        .toEqual({
          ...files,
          'src/new.rs': 'pub const NEW: bool = false;\n',
          'src/newer.rs': '// In a blob.\n',
          'docs/notes.md': `Typed. ${files['docs/notes.md']}`,
        });
    },
  );

  test('gets its version from the first to enter, and with a later version is neither served nor changed', async () => {
    const { relay, redis, link } = await upgrade(false);
    const key = `crabrix:0:room:${parseLink(link(left.editToken)).roomId}`;
    const { room, type } = await typist(link(left.editToken));
    const made = await newClient({ relay: relay.url }).create({ name: 'New' });
    const keys = [key, `crabrix:0:room:${parseLink(made.link).roomId}`];
    expect(await Promise.all(keys.map((each) => redis.hget(each, 'version')))).toEqual(['2', '2']);

    await redis.hset(key, 'version', 3);
    const stored = () => redis.hmgetBuffer(key, 'version', 'epoch', 'head', 'snapshot');
    const before = await stored();
    type('docs/notes.md', 0, 'Typed. ');
    await expect.poll(() => room.connectionState).toMatchObject({ cause: { details: { reason: 'newer-room' } } });
    expect((await failure(joined(link(left.viewToken)))).message).toContain('A later version of Crabrix');
    expect(await stored()).toEqual(before);

    await redis.hset(key, 'version', 2);
    await expect.poll(() => room.saveState).toBe('saved');
  });

  test('is ended by its old creator key, and one that was ended stays so', async () => {
    const { relay, link } = await upgrade(false);
    const [ada, viewer] = [newClient(), await joined(link(left.viewToken))];
    await ada.connect(link(left.editToken), { creatorKey: left.creatorKey });
    expect((await ada.share('view')).link).toBe(link(left.viewToken));
    expect((await failure(ada.lock(true))).message).toContain('0.1.0');
    await ada.endRoom();
    await expect.poll(async () => (await viewer.snapshot()).ended).toBe(true);
    for (const token of [left.editToken, left.endedToken]) {
      expect((await failure(joined(link(token)))).message).toBe('The creator ended the room.');
    }
    expect(await relay.usage()).toEqual({ rooms: 0, bytes: 2048 });
  });
});
