import { clientFrame, decode, encode, platform, relayFrame, systemClock } from '@crabrix/protocol';
import type { Dial } from '@crabrix/room';
import { dial } from '@crabrix/sdk/dial';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryStore } from '../../relay/src/stores/memory.ts';
import { rustSource } from '../bench/inputs.ts';
import { startRoom, typist } from '../support/rooms.ts';

/** Enters, and gives the frames sent by then that wait for an answer. */
async function enter(link: string) {
  const sent: string[] = [];
  const noting: Dial = (url, listener) => {
    const socket = dial(url, listener);
    const send: typeof socket.send = (frame) => {
      sent.push(decode(clientFrame, frame)!.type);
      socket.send(frame);
    };
    return { ...socket, send };
  };
  const { room } = await typist(link, { environment: { dial: noting, clock: systemClock, random: () => 0.5 } });
  const files = Object.fromEntries(room.view().files.map(({ path, text }) => [path, text]));
  return { files, asked: sent.filter((type) => type !== 'presence') };
}

test('128 KiB of source can be read after one request, also once a file has been edited', async () => {
  const files = { 'main.rs': rustSource(120 * 1024), 'util.rs': rustSource(8 * 1024, 2) };
  const { ada, created } = await startRoom({ files });
  expect(await enter(created.link)).toEqual({ files, asked: ['join'] });
  expect(await enter((await ada.share('view')).link)).toEqual({ files, asked: ['watch'] });

  const text = files['main.rs'].slice(100);
  await ada.apply({ expectedRevision: created.revision, changes: [{ path: 'main.rs', text }] });
  expect(await enter(created.link)).toEqual({ files: { ...files, 'main.rs': text }, asked: ['join'] });
});

test('an editor who leaves while making a snapshot still sends it, so short visits do not pile up history', async () => {
  const text = 'fn repeated() {}\n'.repeat(8000);
  const { ada, created, link } = await startRoom({ files: { 'main.rs': text } });
  await ada.apply({ expectedRevision: created.revision, changes: [{ path: 'main.rs', text: `//\n${text}` }] });
  let hear: Parameters<Dial>[1];
  const tapped: Dial = (url, listener) => {
    hear = listener;
    return dial(url, listener);
  };
  const { room } = await typist(link, { environment: { dial: tapped, clock: systemClock, random: () => 0.5 } });
  const { deflate } = platform;
  const sealing = vi.spyOn(platform, 'deflate').mockImplementation((data, pace) => {
    if (pace === 'background') queueMicrotask(() => room.leave());
    return deflate(data, pace);
  });
  const compact = vi.spyOn(MemoryStore.prototype, 'compact');
  onTestFinished(() => void [sealing, compact].map((spy) => spy.mockRestore()));

  hear!.message(encode(relayFrame, { type: 'compact', urgent: false }));
  await expect.poll(() => compact.mock.settledResults).toEqual([{ type: 'fulfilled', value: undefined }]);
  expect(room.connectionState.name).toBe('closed');
  expect((await enter(link)).files).toEqual({ 'main.rs': `//\n${text}` });
});
