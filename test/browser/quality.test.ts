import { selectionIn } from '@crabrix/room';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay, startRoom, typist } from '../support/rooms.ts';
import { audit } from './audit.ts';

describeWith('chromium', 'the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('has no serious accessibility violation in either theme, on a laptop or a phone', async () => {
    const relay = await startRelay(PLAYGROUND);
    const { page, button, editor, menu } = await visit(relay.url);
    await button(/^Checkout/).waitFor();
    await audit(page);
    await button(/^Checkout/).click();
    await editor.waitFor();
    await (await joined(page.url())).say('Hello');
    await menu('Delete', 'src/money.rs');
    await button('Deleted src/money.rs').click();
    await button('Find in file').click();
    await button('Room menu').click();
    await audit(page);
    await page.keyboard.press('Escape');
    await button('Share').click();
    await audit(page);
    await page.keyboard.press('Escape');
    await page.setViewportSize({ width: 360, height: 640 });
    await audit(page);
    await page.goto(`${relay.url}/r#cut`);
    await page.getByRole('link', { name: 'Start a new room' }).waitFor();
    await audit(page);
  });

  test('can be used from the keyboard alone, and remembers a chosen theme', async () => {
    const { link, ada } = await startRoom({}, PLAYGROUND);
    const { page, editor, button } = await visit(link);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () => page.evaluate(() => document.activeElement!.ariaLabel ?? document.activeElement!.textContent);
    await editor.waitFor();
    await expect.poll(focused).toBe('Code');
    await press('Escape', 'Shift+Tab');
    expect(await focused()).toBe('Find in file');
    await button('main.rs').focus();
    await press('ArrowDown', 'Tab', 'Enter');
    await expect.poll(focused).toBe('Rename or move…');
    await press('Enter');
    await page.getByRole('dialog').waitFor();
    await press('x', 'Enter');
    await expect.poll(async () => (await ada.status()).files.map(({ path }) => path)).toEqual(['main.rs', 'x.rs']);
    await expect.poll(focused).toBe('Actions for x.rs');

    await button('Room menu').press('Enter');
    await page.getByRole('menuitemcheckbox', { name: 'Dark theme' }).press('Enter');
    await page.reload();
    await editor.waitFor();
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(23, 24, 28)');
  });

  test('is ready to edit within 250 KB, isolated, and keeps its assets cached', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    await pat.page.route('**/assets/run-*', (route) => route.abort());
    const headers = (await pat.page.goto(link))!.headers();
    await pat.type('// edited');
    await expect.poll(async () => (await ada.read('main.rs')).text).toContain('// edited');
    await pat.page.getByText('The part of this page that runs code did not load').waitFor();
    const loaded = await pat.page.evaluate(() =>
      (performance.getEntries() as PerformanceResourceTiming[]).flatMap(({ name, encodedBodySize: bytes }) =>
        bytes ? { name, bytes } : [],
      ),
    );
    const total = loaded.reduce((sum, { bytes }) => sum + bytes, 0);
    console.log(`First load: ${total} bytes`);
    expect(total).toBeLessThanOrEqual(250_000);
    const script = await fetch(loaded.find(({ name }) => name.endsWith('.js'))!.name);
    expect(script.headers.get('cache-control')).toContain('immutable');
    expect(headers['content-security-policy']).not.toContain('unsafe-inline');
    expect(await pat.page.evaluate(() => crossOriginIsolated)).toBe(true);
  });

  // It prints the figure and asserts only the text, since a shared machine's timings say little.
  test('keeps up in a 64 KiB file with three peers typing and the CPU slowed four times', async () => {
    const block = (n: number) =>
      `fn step_${n}(x: u64) -> u64 {\n    let y = x.wrapping_mul(${n});\n    y ^ (y >> 7)\n}\n\n`;
    const source = Array.from({ length: 900 }, (_, n) => block(n))
      .join('')
      .slice(0, 63_000);
    const { ada, link } = await startRoom({ files: { 'main.rs': source } }, PLAYGROUND);
    ada.close();
    const pat = await visit(link);
    const peers = await Promise.all([1, 2, 3].map(() => typist(link)));
    await pat.type('\n// ', 'start');
    const timers = peers.map(({ room, file }, index) => {
      const { id } = file('main.rs');
      const text = room.live.project.text(id)!;
      let left = 600;
      return setInterval(() => {
        const at = 200 + index * 200;
        if (left-- > 0) room.live.type(id, at, 0, 'z');
        room.presence.set({ fileId: id, selection: selectionIn(text, at, at) });
      }, 120);
    });
    const stop = () => timers.forEach(clearInterval);
    onTestFinished(stop);

    const cdp = await pat.page.context().newCDPSession(pat.page);
    await cdp.send('Emulation.setCPUThrottlingRate', { rate: 4 });
    const costs = await pat.page.evaluateHandle(() => {
      const costs: number[] = [];
      let start = 0;
      // From the key to the end of the editor's update, the shared document's included, with layout forced.
      addEventListener('keydown', () => (start = performance.now()), true);
      addEventListener('input', () => document.body.offsetHeight && costs.push(performance.now() - start));
      return costs;
    });
    const typed = 'the quick brown crab walks sideways past the lazy lobster '.repeat(2);
    await pat.page.keyboard.type(typed, { delay: 40 });
    stop();
    const sorted = (await costs.jsonValue()).sort((a, b) => a - b);
    const at = (share: number) => sorted[Math.floor(sorted.length * share)]!.toFixed(1);
    console.log(`Keystroke: median ${at(0.5)} ms, 90th percentile ${at(0.9)} ms, of ${sorted.length}`);
    const shared = () => peers[0]!.file('main.rs').text;
    await expect.poll(shared).toContain(`\n// ${typed}`);
    await expect.poll(async () => (await pat.text()).slice(0, 700) === shared().slice(0, 700)).toBe(true);
  });
});
