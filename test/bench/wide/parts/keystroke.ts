import { fileAt } from '@crabrix/project';
import { parseLink, systemClock } from '@crabrix/protocol';
import { joinRoom, offsetsOf, type Room, selectionIn } from '@crabrix/room';
import { dial } from '@crabrix/sdk/dial';
import type { Browser, Page } from 'playwright-core';
import { playground } from '../../../support/browser.ts';
import { type Figures, median } from '../../figures.ts';
import { rustSource } from '../../inputs.ts';
import { newPage } from '../page.ts';
import { type Peer, until, withPeer } from '../peer.ts';
import type { Sample } from '../samples.ts';
import { showBareEditor } from './bare-editor.ts';

const SLOWDOWNS = { 'full speed': 1, 'CPU slowed four times': 4 };
const TYPED = 'let walked = crab.sideways + lobster.backwards * tide.height;';
const KEY_MS = 120;
const TYPISTS = 3;
const PATH = 'main.rs';

const fileIn = ({ live }: Room) => fileAt(live.project.view(), PATH)!;

/** For each key, the main thread's work from the key's task to the end of the next paint, in ms. */
function costsIn(trace: any[]): number[] {
  const keys = trace.filter(({ name, args }) => name === 'EventDispatch' && args.data.type === 'keydown');
  const main = trace.filter(({ pid, tid }) => pid === keys[0].pid && tid === keys[0].tid).sort((a, b) => a.ts - b.ts);
  return keys.map((key) => {
    const input = main.find(({ args, ts }) => args?.data?.type === 'input' && ts > key.ts) ?? key;
    const paint = main.find(({ name, ts }) => name === 'Paint' && ts > input.ts) ?? input;
    const tasks = main.filter(({ name, ts, dur }) => name === 'RunTask' && ts + dur > key.ts && ts <= paint.ts);
    return tasks.reduce((total, { dur }) => total + dur, 0) / 1000;
  });
}

/** Types and erases at the end of a line, with a cursor that others see. */
function keepTyping(room: Room, line: number): NodeJS.Timeout {
  const { live, presence } = room;
  const { id, text } = fileIn(room);
  const shared = live.open(id)!;
  const lineEnd = text.split('\n', line).join('\n').length;
  const selection = selectionIn(shared, lineEnd, lineEnd);
  presence.set({ fileId: id, selection });
  let keys = 0;
  return setInterval(() => {
    const { head } = offsetsOf(selection, shared)!;
    if (keys++ % 40 < 20) live.type(id, head, 0, 'z');
    else live.type(id, head - 1, 1, '');
  }, KEY_MS);
}

/** Types three lines inside a function, and times the last two. */
async function timeKeys(browser: Browser, page: Page): Promise<Figures> {
  await playground(page).type('', 'start');
  for (const key of ['ArrowDown', 'End', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type(`${TYPED}\n`, { delay: 20 });
  const cdp = await page.context().newCDPSession(page);
  const figures: Figures = {};
  for (const [title, rate] of Object.entries(SLOWDOWNS)) {
    await cdp.send('Emulation.setCPUThrottlingRate', { rate });
    await browser.startTracing(page, { categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'] });
    await page.keyboard.type(`${TYPED}\n`, { delay: KEY_MS });
    const costs = costsIn(JSON.parse(String(await browser.stopTracing())).traceEvents).sort((a, b) => a - b);
    figures[`${title}, median`] = median(costs);
    figures[`${title}, 95th percentile`] = costs[Math.ceil(costs.length * 0.95) - 1]!;
  }
  return figures;
}

/** A person types, while the others type on the same screen. */
async function inRoom(browser: Browser, peer: Peer): Promise<Figures> {
  await peer.create();
  await peer.client.disconnect();
  const page = await newPage(browser);
  const environment = { dial, clock: systemClock, random: Math.random };
  const presence = { name: 'Typist', kind: 'person' } as const;
  const join = async (): Promise<Room> => {
    const room = await joinRoom(parseLink(peer.link), { environment, presence, prefetch: false });
    await room.load([fileIn(room)]);
    return room;
  };
  const rooms = await Promise.all(Array.from({ length: TYPISTS }, join));
  // Each of these lines is a function's comment.
  const timers = rooms.map((room, index) => keepTyping(room, 10 + 9 * index));
  try {
    await page.goto(peer.link);
    await playground(page).whole();
    const figures = await timeKeys(browser, page);
    await until('the typing', async () => fileIn(rooms[0]!).text.split(TYPED).length === 4);
    return figures;
  } finally {
    timers.forEach(clearInterval);
    for (const room of rooms) room.leave();
    await page.context().close();
  }
}

/** The same keys in the same file: in a room of its own, within each of `projects`, and in CodeMirror alone. */
export async function measureKeystroke(browser: Browser, projects: Sample[], seed: number) {
  const text = rustSource(63 * 1024, seed);
  const columns: Record<string, Figures> = {};
  for (const { title, files } of [{ title: 'one file', files: {} }, ...projects]) {
    const sample = { title, files: { ...files, [PATH]: text }, entryFile: PATH, edition: '2021', edited: PATH };
    columns[title] = await withPeer(sample, seed, (peer) => inRoom(browser, peer));
  }
  const page = await browser.newPage();
  await showBareEditor(page, text);
  columns['CodeMirror alone'] = await timeKeys(browser, page);
  await page.close();
  return columns;
}
