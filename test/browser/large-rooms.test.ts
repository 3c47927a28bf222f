import { readFileSync } from 'node:fs';
import { unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { freePort } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, startRelay, startRoom, typist } from '../support/rooms.ts';
import { audit } from './audit.ts';

/** Makes a room too large to be fetched on entering. */
const FILLER = '// filler\n'.repeat(20_000);
const PIXEL = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64');

describeWith('chromium', 'a large room on the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('with 10,000 files draws only the rows in sight, goes to a file, searches them all, and edits', async () => {
    const paths = Array.from(
      { length: 9998 },
      (_, index) => `${index < 5000 ? 'flat' : `deep/d${index % 50}`}/f${index}.rs`,
    );
    const files = Object.fromEntries(paths.map((path, index) => [path, `// file\npub fn item_${index}() {}\n`]));
    const { ada, link } = await startRoom(
      { files: { ...files, 'main.rs': '', 'slow.txt': `${'a'.repeat(60)}!` } },
      PLAYGROUND,
    );
    const { page, button, text, whole } = await visit(link);
    const { keyboard } = page;
    const rows = page.getByRole('list', { name: 'Project files' }).getByRole('listitem');
    await expect.poll(() => rows.count()).toBe(4);
    await button('flat/').click();
    await keyboard.press('End');
    await expect.poll(() => page.evaluate(() => document.activeElement!.ariaLabel)).toBe('slow.txt');
    expect(await rows.count()).toBeLessThan(150);

    await whole();
    await keyboard.press('ControlOrMeta+p');
    await keyboard.type('d27f7777:2');
    await page.getByRole('option', { name: 'f7777.rs deep/d27/', selected: true }).waitFor();
    await keyboard.press('Enter');
    await expect.poll(text).toContain('item_7777');
    await expect.poll(() => page.evaluate(() => document.activeElement!.ariaLabel)).toBe('Code');
    await keyboard.insertText('#[inline] ');
    await expect.poll(async () => (await ada.read('deep/d27/f7777.rs')).text).toContain('\n#[inline] pub fn');
    const list = (await page.locator('.file-list').boundingBox())!;
    await expect
      .poll(async () => (await button('deep/d27/f7777.rs').boundingBox())!.y - list.y)
      .toSatisfy((top: number) => top >= 0 && top < list.height);

    await keyboard.press('ControlOrMeta+Shift+f');
    const [field, status] = [
      page.getByRole('combobox', { name: 'Search' }),
      page.getByRole('dialog').getByRole('status'),
    ];
    await field.fill('[inline] PUB');
    await expect.poll(() => status.textContent()).toBe('1 line in 1 file.');
    await audit(page);
    await button('Regular expression').click();
    await field.fill('(');
    await expect.poll(() => status.textContent()).toContain('The pattern is not valid');
    // This one would run for centuries. The page goes on, and so does the next search.
    await page.evaluate(() => {
      const { postMessage } = Worker.prototype;
      Worker.prototype.postMessage = function (request: any) {
        postMessage.call(this, request);
        document.body.dataset.sent = request.query?.pattern;
      };
    });
    await field.fill('^(a+)+$');
    await page.locator('body[data-sent="^(a+)+$"]').waitFor({ state: 'attached' });
    expect(await status.textContent()).toBe('Searching…');
    await field.fill('item_123\\d\\(');
    await expect.poll(() => status.textContent()).toBe('10 lines in 10 files.');
    for (const key of ['ArrowDown', 'Enter']) await keyboard.press(key);
    await expect.poll(text).toContain('item_1231');
  });

  test('shows a binary file as such, and copies and downloads it byte for byte with files never opened', async () => {
    const files = { ...FILES, 'large.rs': FILLER, 'dot.gif': { data: new Uint8Array(PIXEL) } };
    const { ada } = await startRoom({ files, edition: '2015' }, PLAYGROUND);
    const viewer = await visit((await ada.share('view')).link);
    await viewer.button('dot.gif').click();
    await viewer.page.getByText(`Binary file, ${PIXEL.length} B`).waitFor();
    await expect
      .poll(() => viewer.page.getByAltText('dot.gif').evaluate((image: HTMLImageElement) => image.naturalWidth))
      .toBe(1);
    await viewer.menu('Copy to a new room…');
    await viewer.button('Create room').click();
    await expect.poll(viewer.saveState).toBe('Saved');
    expect(await viewer.page.getByLabel('Edition').inputValue()).toBe('2015');
    // After a reload it has to fetch what it downloads.
    await viewer.page.reload();
    const [download] = await Promise.all([viewer.page.waitForEvent('download'), viewer.menu('Download')]);
    const zip = unzipSync(readFileSync(await download.path()));
    expect([Buffer.from(zip['demo/dot.gif']!), Buffer.from(zip['demo/large.rs']!).toString()]).toEqual([PIXEL, FILLER]);
  });

  test('never shows content that it lacks as an empty file, and shows it once its holder is back', async () => {
    const options = { ...PLAYGROUND, port: await freePort() };
    const { ada, link, relay } = await startRoom({ files: { ...FILES, 'large.rs': FILLER } }, options);
    const viewer = await visit((await ada.share('view')).link);
    const holder = await visit(link, { name: 'Hal' });
    await holder.button('large.rs').click();
    await expect.poll(holder.text).toContain('// filler');
    await Promise.all([ada.disconnect(), viewer.whole(), holder.whole()]);
    await holder.page.context().setOffline(true);
    await expect.poll(holder.saveState).toBe('Offline');
    // This editor restores the room, and has fetched nothing.
    await typist(link, { prefetch: false });
    await relay.close();
    // Its banner moves the files down.
    await viewer.page.getByText('Reconnecting…').waitFor();
    await viewer.button('large.rs').click();
    await viewer.page.getByText('This file opens once you are back online.').waitFor();
    await startRelay(options);
    await viewer.page.getByText('This file’s content is missing').waitFor();
    await viewer.menu('Download');
    await viewer.button('Download the rest').waitFor();
    expect(await viewer.editor.count()).toBe(0);
    await holder.page.context().setOffline(false);
    await expect.poll(viewer.text).toContain('// filler');
  });
});
