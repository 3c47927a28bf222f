// A measurement, not a check: CRABRIX_SLOWDOWN=4 npx vitest run test/browser/keystroke
import { offsetsOf, selectionIn } from '@crabrix/room';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom, typist } from '../support/rooms.ts';

const rate = Number(process.env.CRABRIX_SLOWDOWN);
const TYPED = 'let walked = crab.sideways + lobster.backwards; '.repeat(2);
const KEY_MS = 120;

const block = (n: number) =>
  `fn step_${n}(x: u64) -> u64 {\n    let y = x.wrapping_mul(${n});\n    y ^ (y >> 7)\n}\n\n`;

/** For each key, the main thread's work from the key's task to the end of the next paint, on both clocks. */
function costsIn(trace: any[]) {
  const keys = trace.filter(({ name, args }) => name === 'EventDispatch' && args.data.type === 'keydown');
  const main = trace.filter(({ pid, tid }) => pid === keys[0].pid && tid === keys[0].tid).sort((a, b) => a.ts - b.ts);
  return keys.map((key) => {
    const input = main.find(({ args, ts }) => args?.data?.type === 'input' && ts > key.ts) ?? key;
    const paint = main.find(({ name, ts }) => name === 'Paint' && ts > input.ts) ?? input;
    const tasks = main.filter(({ name, ts, dur }) => name === 'RunTask' && ts + dur > key.ts && ts <= paint.ts);
    const sum = (field: string) => tasks.reduce((total, task) => total + (task[field] ?? 0), 0) / 1000;
    return { wall: sum('dur'), cpu: sum('tdur') };
  });
}

describeWith('chromium', 'a keystroke', (executablePath) => {
  if (!rate) return void test.skip('is measured when CRABRIX_SLOWDOWN is set');
  const visit = useChromium(executablePath);

  test('in a 64 KiB file, with three peers typing on the same screen', async () => {
    const source = Array.from({ length: 790 }, (_, n) => block(n))
      .join('')
      .slice(0, 63_000);
    const { ada, link } = await startRoom({ files: { 'main.rs': source } }, PLAYGROUND);
    ada.close();
    const pat = await visit(link);
    const peers = await Promise.all([1, 2, 3].map(() => typist(link)));
    await pat.button('Run').click({ trial: true });
    await pat.type('', 'start');
    for (const key of ['End', 'Enter']) await pat.page.keyboard.press(key);
    const timers = peers.map(({ room, file }, index) => {
      const { id } = file('main.rs');
      const text = room.live.project.text(id)!;
      const lineEnd = text.toString().indexOf(`mul(${index + 1});`) + 7;
      const selection = selectionIn(text, lineEnd, lineEnd);
      room.presence.set({ fileId: id, selection });
      let keys = 0;
      return setInterval(() => {
        const { head } = offsetsOf(selection, text)!;
        if (keys++ % 40 < 20) room.live.type(id, head, 0, 'z');
        else room.live.type(id, head - 1, 1, '');
      }, KEY_MS);
    });
    const stop = () => timers.forEach(clearInterval);
    onTestFinished(stop);

    const cdp = await pat.page.context().newCDPSession(pat.page);
    const browser = pat.page.context().browser()!;
    await pat.page.keyboard.type(`${TYPED}\n`, { delay: 20 });
    await cdp.send('Emulation.setCPUThrottlingRate', { rate });
    await browser.startTracing(pat.page, {
      categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'],
    });
    await pat.page.keyboard.type(TYPED, { delay: KEY_MS });
    const trace = JSON.parse(String(await browser.stopTracing())).traceEvents;
    const costs = costsIn(trace);
    stop();
    for (const clock of ['wall', 'cpu'] as const) {
      const sorted = costs.map((cost) => cost[clock]).sort((a, b) => a - b);
      const at = (share: number) => sorted[Math.floor(sorted.length * share)]!.toFixed(1);
      console.log(`${clock} time at ${rate}x: median ${at(0.5)} ms, 90th percentile ${at(0.9)} ms`);
    }
    await expect.poll(() => peers[0]!.file('main.rs').text.split(TYPED.trim())).toHaveLength(3);
  }, 300_000);
});
