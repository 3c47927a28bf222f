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
    const { viewToken, ownerToken, signer } = await p.creatorKeys(creatorKey);
    const { contentKey, token, editor } = keys;
    const bytes = { contentKey, editToken: token, viewToken, ownerToken, runtimeKey: editor.runtimeKey };
    expect(vectors.newRoom).toEqual({
      header: p.toHex(header),
      creatorPublicKey: p.toHex(signer.publicKey),
      roomId: link.roomId,
      editLink: p.formatLink(link),
    });
    // `room` is what 0.1.0 made of the same secrets. Its header names the owner token, and all else is the same.
    const old = p.encode(p.roomHeader, { ...p.decode(p.roomHeader, header), creatorHash: p.sha256(ownerToken) });
    const oldLink = { ...link, roomId: p.roomIdOf(old) };
    expect(room).toMatchObject({
      ...withHex({ ...bytes, header: old }),
      creatorKey,
      roomId: oldLink.roomId,
      publicKey: p.toHex(editor.signer.publicKey),
      editLink: p.formatLink(oldLink),
      viewLink: p.formatLink({ ...oldLink, mode: 'view', contentKey, viewToken }),
    });
  });

  test.each(vectors.orders)("the creator's order $order.type has these bytes", async ({ packet, order }) => {
    const { header, roomId } = vectors.newRoom;
    expect(p.toHex(await p.signOrder(order, roomId, await p.creatorKeys(room.creatorKey)))).toBe(packet);
    expect(await p.openOrder(p.fromHex(packet), p.fromHex(header))).toEqual(order);
  });

  test.each(Object.entries(vectors.invalidOrders))('an order is refused: %s', async (_why, packet) => {
    expect(await p.openOrder(p.fromHex(packet), p.fromHex(vectors.newRoom.header))).toBeUndefined();
  });

  test('the owner token of a room from 0.1.0 ends it, and gives no other order', async () => {
    const open = (hex: string) => p.openOrder(p.fromHex(hex), p.fromHex(room.header));
    expect(await open(vectors.oldEnd)).toEqual({ type: 'end' });
    expect(await open(`10${room.ownerToken}0901010203040506070800`)).toBeUndefined();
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
