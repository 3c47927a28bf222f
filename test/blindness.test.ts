import { inflateSync } from 'node:zlib';
import { type Bytes, keysOf, parseLink, sha256 } from '@crabrix/protocol';
import { expect, test } from 'vitest';
import { Receiver } from 'ws';
import { Dice } from './simulation/dice.ts';
import { frameOf } from './simulation/world.ts';
import { freePort } from './support/processes.ts';
import { joined, newClient, startRelay, typist } from './support/rooms.ts';
import { startTap } from './support/tap.ts';

/** The HTTP head, then each WebSocket message. A client masks its messages, which would hide a leak from a search. */
async function messagesIn(chunks: Buffer[], isServer: boolean) {
  const whole = Buffer.concat(chunks);
  const bodyAt = whole.indexOf('\r\n\r\n') + 4;
  const messages = [whole.subarray(0, bodyAt)];
  const receiver = new Receiver({ isServer }).on('message', (data) => messages.push(data));
  await new Promise((resolve) => receiver.write(whole.subarray(bodyAt), resolve));
  return messages;
}

/** Whatever inflates from any offset, since compressing is no secret. */
function inflatedParts(data: Buffer) {
  return [...data.keys()].flatMap((offset) => {
    try {
      return data[offset] === 0x78 ? [inflateSync(data.subarray(offset))] : [];
    } catch {
      return [];
    }
  });
}

test('no source, path, name, message or key crosses the wire', async () => {
  const port = await freePort();
  const tap = await startTap(port);
  await startRelay({ port, publicUrl: tap.url, limits: { maxUpdates: 4 } });
  const ada = newClient({ name: 'CanaryCreator', relay: tap.url });
  // Several blobs, each in several pieces, and nothing that deflate would hide.
  const binary = Buffer.concat(
    Array.from({ length: 300 }, (_, seed) => [new Dice(seed).bytes(1000), Buffer.from('CanaryBinary')]).flat(),
  );
  const files = { 'main.rs': '// CanarySource\n'.repeat(100), 'canarypath.rs': '', 'canary.bin': { data: binary } };
  const { link, creatorKey } = await ada.create({ name: 'CanaryRoom', files });
  const viewLink = (await ada.share('view')).link;
  const { room, type } = await typist(link, { presence: { name: 'CanaryTypist', kind: 'person' } });
  for (let round = 0; round < 6; round++) {
    const changes = [{ path: `canarynew${round}.rs`, text: 'CanaryEdit' }];
    await ada.apply({ expectedRevision: (await ada.status()).revision, changes, message: 'CanaryMessage' });
  }
  await ada.selectMatch('main.rs', 'CanarySource');
  await room.loadedView();
  type('main.rs', 0, 'CanaryTyping');
  await room.signals.send(room.presence.others()[0]!.id, new TextEncoder().encode('CanarySignal'));
  const viewer = await joined(viewLink, 'CanaryViewer');
  await expect.poll(async () => (await viewer.read('main.rs')).text).toContain('CanaryTyping');
  await viewer.ask('CanaryQuestion');
  const operations = [{ kind: 'delete' as const, file: { path: 'canary.bin' } }];
  const [{ id }] = (await room.operate(operations)).after.recovery as any;
  await room.operate([
    { kind: 'purge', id },
    { kind: 'create', path: 'canarysmall.bin', data: binary.subarray(0, 5000) },
  ]);
  await ada.remove(room.presence.self.id);
  await ada.endRoom();

  const directions = await Promise.all(
    tap.streams.flatMap(({ toRelay, toClient }) => [messagesIn(toRelay, true), messagesIn(toClient, false)]),
  );
  const messages = directions.flat();
  const seen = Buffer.concat([...messages, ...messages.flatMap(inflatedParts)]);
  const types = new Set(
    directions.flatMap((each, index) => each.map((data) => frameOf(data as Bytes, index % 2 ? 'down' : 'up')?.type)),
  );
  expect([...types]).toEqual(
    expect.arrayContaining(['put', 'get', 'blobs', 'drop', 'piece', 'order', 'ask', 'question', 'end']),
  );
  const parsed: any = parseLink(link);
  const keys = await keysOf(parsed);

  // The access token is meant for the relay: finding it shows that the search sees what clients send.
  expect(seen.includes(Buffer.from(keys.token))).toBe(true);
  expect(seen.toString('latin1')).not.toMatch(/canary|main\.rs/i);
  // Nor can the relay confirm a guess at a file: no blob is named by the hash of its content or path.
  for (const guess of [binary, files['main.rs'], 'main.rs'])
    expect(seen.includes(Buffer.from(sha256(guess).subarray(0, 8)))).toBe(false);
  for (const text of [link.split('#')[1]!, viewLink.split('#')[1]!, creatorKey])
    expect(seen.includes(text)).toBe(false);
  for (const key of [parsed.secret, keys.contentKey, keys.editor!.runtimeKey].map((bytes) => Buffer.from(bytes))) {
    for (const form of [key, key.toString('hex'), key.toString('base64url')]) expect(seen.includes(form)).toBe(false);
  }
});
