import { parseLink, systemClock } from '@crabrix/protocol';
import { joinRoom, offsetsOf, type Room, selectionIn } from '@crabrix/room';
import { dial } from '@crabrix/sdk/dial';
import type { Browser } from 'playwright-core';
import { playground } from '../../support/browser.ts';
import { type Figures, median } from '../figures.ts';
import { rustSource } from '../inputs.ts';
import { newPage } from './page.ts';
import { type Peer, until } from './peer.ts';
import type { Sample } from './samples.ts';

const SLOWDOWNS = { 'full speed': 1, 'CPU slowed four times': 4 };
const TYPED = 'let walked = crab.sideways + lobster.backwards * tide.height;';
const KEY_MS = 120;
const TYPISTS = 3;

export function oneLargeFile(seed: number): Sample {
  const files = { 'main.rs': rustSource(63 * 1024, seed) };
  return { title: 'one file', files, entryFile: 'main.rs', edition: '2021', edited: 'main.rs' };
}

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
function keepTyping({ live, presence }: Room, line: number): NodeJS.Timeout {
  const { id, text } = live.project.view().files[0]!;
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

/** A person types inside a function, while the others type on the same screen. */
export async function measureKeystroke(browser: Browser, peer: Peer): Promise<Record<string, Figures>> {
  await peer.create();
  await peer.client.disconnect();
  const page = await newPage(browser);
  const { button, type } = playground(page);
  const environment = { dial, clock: systemClock, random: Math.random };
  const join = () => joinRoom(parseLink(peer.link), { environment, presence: { name: 'Typist', kind: 'person' } });
  const rooms = await Promise.all(Array.from({ length: TYPISTS }, join));
  // Each of these lines is a function's comment.
  const timers = rooms.map((room, index) => keepTyping(room, 10 + 9 * index));
  try {
    await page.goto(peer.link);
    await button('Run').click({ trial: true });
    await type('', 'start');
    for (const key of ['ArrowDown', 'End', 'Enter']) await page.keyboard.press(key);
    await page.keyboard.type(`${TYPED}\n`, { delay: 20 });
    const cdp = await page.context().newCDPSession(page);
    const figures: Record<string, Figures> = {};
    for (const [title, rate] of Object.entries(SLOWDOWNS)) {
      await cdp.send('Emulation.setCPUThrottlingRate', { rate });
      await browser.startTracing(page, { categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'] });
      await page.keyboard.type(`${TYPED}\n`, { delay: KEY_MS });
      const costs = costsIn(JSON.parse(String(await browser.stopTracing())).traceEvents).sort((a, b) => a - b);
      figures[title] = { median: median(costs), '95th percentile': costs[Math.ceil(costs.length * 0.95) - 1]! };
    }
    const received = (): string => rooms[0]!.live.project.view().files[0]!.text;
    await until('the typing', async () => received().split(TYPED.trim()).length === 4);
    return figures;
  } finally {
    timers.forEach(clearInterval);
    for (const room of rooms) room.leave();
    await page.context().close();
  }
}
