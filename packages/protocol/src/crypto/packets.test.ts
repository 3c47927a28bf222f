import { expect, test, vi } from 'vitest';
import { concat, DocumentPackets, newRoom, platform, toHex } from '../index.ts';

const update = (byte: number) => ({
  author: { id: '00'.repeat(8), name: 'Ada' },
  commit: false,
  update: Uint8Array.of(byte),
});

async function room() {
  const { link, keys } = await newRoom('https://example.com', Date.now());
  const verify = vi.fn(await platform.verifier(keys.editor!.signer.publicKey));
  const packets = (own = keys) => DocumentPackets.for(link.roomId, own);
  const reader = await packets({ ...keys, editor: undefined });
  vi.spyOn(platform, 'verifier').mockResolvedValueOnce(verify);
  await reader.trust(keys.editor!.signer.publicKey);
  return { keys, packets, reader, verify };
}

test('a joiner checks one signature per author, and still skips a forgery among their updates', async () => {
  const { keys, packets, reader, verify } = await room();
  const authors = [await packets(), await packets()];
  const log = [];
  for (let index = 0; index < 20; index++) {
    log.push(await authors[index % 2]!.sealUpdate(update(index)));
    authors[index % 2]!.chain(log[index]!);
  }
  const forger = await packets({ ...keys, editor: (await newRoom('https://example.com', 0)).keys.editor });
  const first = await forger.sealUpdate(update(98));
  forger.chain(first);
  log.splice(10, 0, first, await forger.sealUpdate(update(99)));

  const bytes = (await reader.openUpdates(log)).map((opened) => opened?.update[0]);
  expect(bytes).toEqual([...Array(20).keys()].toSpliced(10, 0, undefined!, undefined!));
  expect(verify).toHaveBeenCalledTimes(4);
});

test('a viewer cannot seal an update', async () => {
  await expect((await room()).reader.sealUpdate(update(1))).rejects.toMatchObject({ code: 'READ_ONLY' });
});

test('the same update never seals to the same nonce', async () => {
  const author = await (await room()).packets();
  const packets = await Promise.all(Array.from({ length: 1000 }, () => author.sealUpdate(update(1))));
  expect(new Set(packets.map((packet) => toHex(packet.subarray(16, 28)))).size).toBe(1000);
});

test('an enclosure comes back whole, unless it was compressed to less than it holds', async () => {
  const { packets, reader } = await room();
  const author = await packets();
  const opened = async (enclosure) => {
    const packet = await author.sealUpdate({ ...update(1), commit: true, update: new Uint8Array(5000), enclosure });
    return (await reader.openUpdates([packet]))[0]?.enclosure?.map(toHex);
  };
  const distinct = Array.from({ length: 20 }, () => platform.randomBytes(200));
  expect(await opened(distinct)).toEqual(distinct.map(toHex));
  expect(await opened(distinct.map(() => distinct[0]))).toBeUndefined();
});

test('Node refuses what follows zlib data, as browsers do', async () => {
  const deflated = await platform.deflate(new Uint8Array(100));
  expect(await platform.inflate(deflated, 100)).toHaveLength(100);
  await expect(platform.inflate(concat(deflated, Uint8Array.of(0)), 100)).rejects.toThrow('follows');
});
