// One process of one system: its server, or some of its clients. The benchmark calls these functions over IPC.
import { subscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { setImmediate as nextTask, setTimeout as pause } from 'node:timers/promises';
import { SYSTEMS, type SystemName } from './entrants.ts';
import type { Keystroke } from './inputs.ts';
import type { Editor, RepositorySystem } from './system.ts';

process.setMaxListeners(0);
const system = await SYSTEMS[process.argv[2] as SystemName]();
const editors: Editor[] = [];
const arrivals: number[] = [];

/** Milliseconds on a clock that all processes share. */
const now = (): number => Number(process.hrtime.bigint()) / 1e6;

function until(editor: Editor, holds: () => boolean): Promise<void> {
  return new Promise((resolve) => (holds() ? resolve() : editor.onChange(() => holds() && resolve())));
}

async function timeReading(expected: string, read: () => Promise<{ text: string; close(): void }>) {
  const start = now();
  const { text, close } = await read();
  const result = { ms: now() - start, bytes: lastSocket!.bytesRead };
  if (text !== expected) throw new Error('A joiner got the wrong text.');
  close();
  return result;
}

const commands = {
  serve: () => system.serve(),

  cpuMicroseconds: () => process.cpuUsage().user + process.cpuUsage().system,

  async residentBytes() {
    for (let round = 0; round < 3; round++) {
      globalThis.gc?.();
      await pause(200);
    }
    return process.memoryUsage.rss();
  },

  async create(server: string, text: string) {
    const { room, editor } = await system.create(server, text);
    editors.push(editor);
    return room;
  },

  async join(room: string) {
    editors.push(await system.join(room));
  },

  /** Gives the time of each key. Every key is a task of its own, as it is in an editor. */
  async type(keys: Keystroke[], gapMs = 0) {
    const times: number[] = [];
    for (const key of keys) {
      await (gapMs ? pause(gapMs) : nextTask());
      times.push(now());
      editors[0]!.type(...key);
    }
    return times;
  },

  noteArrivals: () => editors[0]!.onChange(() => arrivals.push(now())),

  arrivals: () => arrivals,

  /** Gives the time at which the text was right. */
  async reach(text: string) {
    const editor = editors[0]!;
    await until(editor, () => editor.length() === text.length && editor.text() === text);
    return now();
  },

  timeJoin: (room: string, expected: string) =>
    timeReading(expected, async () => {
      const editor = await system.join(room);
      return { text: editor.text(), close: editor.close };
    }),

  share: (...given: Parameters<RepositorySystem['share']>) => (system as RepositorySystem).share(...given),

  timeRead: (room: string, path: string, expected: string) =>
    timeReading(expected, () => (system as RepositorySystem).read(room, path)),

  /** Everyone types at once, spread over time. Editors of one room are neighbours in the list. */
  async crowd(perRoom: number, keysEach: number, gapMs: number) {
    const lengths = editors.map((editor) => editor.length() + perRoom * keysEach);
    await Promise.all(
      editors.map(async (editor, index) => {
        await pause(((index * 0.618) % 1) * gapMs);
        for (let key = 0; key < keysEach; key++) {
          editor.type((index % perRoom) * 500 + key, 0, 'abcd'[index % 4]!);
          await pause(gapMs);
        }
        await until(editor, () => editor.length() === lengths[index]);
      }),
    );
    if (editors.some((editor, index) => editor.text() !== editors[index - (index % perRoom)]!.text())) {
      throw new Error('The editors of a room ended with different texts.');
    }
  },
};

let lastSocket: Socket | undefined;
subscribe('net.client.socket', (message) => {
  lastSocket = (message as { socket: Socket }).socket;
});

export type Commands = typeof commands;

process.on('message', async ({ id, command, parameters }: any) => {
  process.send!({ id, result: await (commands as any)[command](...parameters) });
});
process.on('disconnect', () => process.exit());
process.send!({ id: 0 });
