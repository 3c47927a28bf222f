import { beforeAll, describe, expect, test, vi } from 'vitest';
import vectors from './vectors.json' with { type: 'json' };

// Node has WebCrypto and compression streams too, so the page's primitives run here against the same bytes.
describe.each(['./crypto/platform-node.ts', './crypto/platform-browser.ts'])('the vectors, on %s', (implementation) => {
  const { room } = vectors;
  let p: any;
  let viewer: any;
  const withHex = (value) =>
    JSON.parse(JSON.stringify(value, (_name, field) => (field instanceof Uint8Array ? p.toHex(field) : field)));

  beforeAll(async () => {
    const { platform } = await import(implementation);
    vi.resetModules();
    vi.doMock('#platform', () => ({ platform }));
    p = await import('./index.ts');
    expect(p.platform).toBe(platform);
    viewer = await p.DocumentPackets.for(room.roomId, await p.keysOf(p.parseLink(room.viewLink)));
    await viewer.trust(p.fromHex(room.publicKey));
  });

  test('two secrets give the keys, the header, the room ID and both links', async () => {
    const secrets = [room.secret, room.creatorSecret];
    const { link, keys, header, creatorKey } = await p.newRoom(room.relay, room.expiresAt, () =>
      p.fromHex(secrets.shift()),
    );
    const { viewToken, ownerToken } = await p.creatorTokens(creatorKey);
    const { contentKey, token, editor } = keys;
    const bytes = { contentKey, editToken: token, viewToken, ownerToken, header, runtimeKey: editor.runtimeKey };
    expect(room).toMatchObject({
      ...withHex(bytes),
      creatorKey,
      roomId: link.roomId,
      publicKey: p.toHex(editor.signer.publicKey),
      editLink: p.formatLink(link),
      viewLink: p.formatLink({ ...link, mode: 'view', contentKey, viewToken }),
    });
  });

  test.each(Object.entries(vectors.invalidLinks))('a link is refused: %s', (_why, link) => {
    expect(() => p.parseLink(link)).toThrow(expect.objectContaining({ code: 'INVALID_LINK' }));
  });

  test('a viewer opens an update', async () => {
    const { packet, ...update } = vectors.update;
    const [opened] = await viewer.openUpdates([p.fromHex(packet)]);
    expect({ ...opened, update: p.toHex(opened.update) }).toEqual(update);
  });

  test.each(Object.entries(vectors.invalidUpdates))('an update is skipped: %s', async (_why, packet) => {
    expect(await viewer.openUpdates([p.fromHex(packet)])).toEqual([undefined]);
  });

  test('a snapshot opens only at its own epoch and number', async () => {
    const { packet, epoch, number, state } = vectors.snapshot;
    const open = (at) => viewer.openSnapshot(p.fromHex(packet), { epoch, number, ...at });
    expect(new TextDecoder().decode(await open({}))).toBe(state);
    expect(await open({ number: number + 1 })).toBeUndefined();
    expect(await open({ epoch: p.NO_EPOCH })).toBeUndefined();
  });

  test('a packet that inflates past the cap of its kind does not open', async () => {
    const key = p.fromHex(room.contentKey);
    const sealer = await p.Sealer.for('presence', room.roomId, key);
    const nonce = new Uint8Array(12);
    const sealed = async (length) => {
      const body = p.concat(Uint8Array.of(1), await p.platform.deflate(new Uint8Array(length)));
      return p.concat(nonce, await (await p.platform.cipher(key)).encrypt(nonce, sealer.associated, body));
    };
    expect(await sealer.open(await sealed(65_536))).toHaveLength(65_536);
    expect(await sealer.open(await sealed(65_537))).toBeUndefined();
  });

  test('frames have these bytes', () => {
    for (const [layout, examples] of [
      [p.clientFrame, vectors.clientFrames],
      [p.relayFrame, vectors.relayFrames],
    ]) {
      for (const { hex, frame } of examples) {
        const decoded = p.decode(layout, p.fromHex(hex));
        expect(withHex(decoded)).toEqual(frame);
        expect(p.toHex(p.encode(layout, decoded))).toBe(hex);
      }
    }
  });

  test.each(Object.entries(vectors.invalidClientFrames))('a frame is refused: %s', (_why, hex) => {
    expect(p.decode(p.clientFrame, p.fromHex(hex))).toBeUndefined();
  });
});
