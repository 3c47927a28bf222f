import { expect, test } from 'vitest';
import { PHONE, useChromium } from '../../support/browser.ts';
import { describeWith } from '../../support/programs.ts';
import { startRoom } from '../../support/rooms.ts';
import { JOB, LOADING, runPane, WITH_ENGINE } from '../run-pane.ts';

describeWith('chromium', 'a page on a device that has the toolchain', (executablePath) => {
  const visit = useChromium(executablePath);

  test('it starts the compiler before the first Run, with no download and nothing to show for it', async () => {
    const { link } = await startRoom({ files: { 'main.rs': 'fn main() { print!("mine") }' } }, WITH_ENGINE);
    const pat = await visit(link);
    const { state, output } = runPane(pat);
    await pat.button('Run').click();
    await expect.poll(state, LOADING).toBe('Finished');

    pat.requests.length = 0;
    await pat.page.reload();
    await expect.poll(() => pat.requests.some((url) => url.includes('task-worker')), LOADING).toBe(true);
    expect(await state()).toBe('');
    await pat.button('Run').click();
    await expect.poll(state, JOB).toBe('Finished');
    expect(await output()).toBe('mine');
    expect(pat.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  });

  test.each([
    ['an editor at a desk does', 'edit', {}, true],
    ['a viewer does not', 'view', {}, false],
    ['a phone does not', 'edit', PHONE, false],
  ] as const)('as a room opens, %s look for a toolchain to start', async (_, mode, device, looks) => {
    const { ada } = await startRoom({ files: { 'main.rs': 'fn main() {}' } }, WITH_ENGINE);
    const pat = await visit((await ada.share(mode)).link, device);
    await pat.page.addInitScript(() => {
      const match = caches.match.bind(caches);
      caches.match = (...request) => {
        document.documentElement.dataset.looked = '';
        return match(...request);
      };
    });
    await pat.page.reload();
    await pat.whole();
    expect(await pat.page.locator('html[data-looked]').count()).toBe(Number(looks));
    expect(pat.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  });
});
