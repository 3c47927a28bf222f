import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PHONE, PLAYGROUND, useChromium } from '../support/browser.ts';
import { crabrix } from '../support/commands.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';
import { audit } from './audit.ts';

const lines = (changed = {}) =>
  Array.from({ length: 40 }, (_, n) => `${changed[n + 1] ?? `// line ${n + 1}`}\n`).join('');
const FILES = { 'main.rs': lines(), 'old.rs': '// old\n', 'gone.rs': '// gone\n' };
const apply = async (client, ...changes) =>
  client.apply({ expectedRevision: (await client.status()).revision, changes });
const filesOf = async (client) => (await client.snapshot()).document.files;

describeWith('chromium', 'reviewing', (executablePath) => {
  const visit = useChromium(executablePath);

  test('shows a latecomer every change, reverts a hunk or a file, and gives the patch that the command prints', async () => {
    const { ada, link } = await startRoom({ files: FILES }, PLAYGROUND);
    await apply(
      ada,
      { path: 'main.rs', text: lines({ 3: '// <b>third</b>', 30: '// thirtieth' }) },
      { path: 'gone.rs', delete: true },
      { path: 'new.rs', text: '// new\n' },
    );
    const pat = await visit(link);
    await pat.menu('Rename or move…', 'old.rs');
    await pat.answer('moved.rs');
    await pat.button('moved.rs').waitFor();

    const viewer = await visit((await ada.share('view')).link, PHONE);
    await viewer.button('Files').tap();
    await viewer.button('Changes').tap();
    await viewer.page.getByText('// gone').waitFor();
    const heads = () => viewer.page.locator('.diff-head').locator('.diff-name, .tag').allTextContents();
    await expect
      .poll(heads)
      .toEqual(['gone.rs', 'deleted', 'main.rs', 'edited', 'old.rs → moved.rs', 'moved', 'new.rs', 'added']);
    await expect
      .poll(() =>
        viewer.page.getByRole('region', { name: 'main.rs' }).locator('.removed code, .added code').allTextContents(),
      )
      .toEqual(['// line 3', '// <b>third</b>', '// line 30', '// thirtieth']);
    expect(await viewer.button(/^Revert/).count()).toBe(0);
    await audit(viewer.page);
    const downloading = viewer.page.waitForEvent('download');
    await viewer.button('Download as a patch').tap();
    expect(readFileSync(await (await downloading).path(), 'utf8')).toBe((await crabrix(['diff', link])).stdout);

    await pat.button('Changes').click();
    await pat.button('Revert the change at line 30 of main.rs').click();
    await expect.poll(async () => (await filesOf(ada))['main.rs']).toBe(lines({ 3: '// <b>third</b>' }));
    await pat.button('Revert the change at line 30 of main.rs').waitFor({ state: 'detached' });
    await audit(pat.page);
    for (const path of ['gone.rs', 'main.rs']) {
      await pat.button(`Revert ${path}`).click();
      await pat.page.getByRole('region', { name: path }).waitFor({ state: 'detached' });
    }
    // The second press comes before the relay has answered the first.
    await pat.button(/^Revert (moved|new)\.rs$/).evaluateAll((both: HTMLElement[]) => {
      for (const each of both) each.click();
    });
    await viewer.page.getByText('Nothing has changed since the room began.').waitFor();
    await expect.poll(() => filesOf(ada)).toEqual(FILES);
  });

  test("undoes an agent's commit around later typing, and refuses once the same line has changed", async () => {
    const { ada, link } = await startRoom({ files: FILES }, PLAYGROUND);
    const pat = await visit(link);
    await pat.whole();
    await apply(ada, { path: 'main.rs', text: lines({ 3: '// by Ada' }) }, { path: 'new.rs', text: '// new\n' });
    await pat.button('Show this change by Ada').click();
    await expect
      .poll(() => pat.page.getByRole('dialog').locator('.added code').allTextContents())
      .toEqual(['// by Ada', '// new']);
    await pat.page.keyboard.press('Escape');
    await pat.type('// typed');
    await pat.button('Undo this change by Ada').click();
    await expect.poll(() => filesOf(ada)).toEqual({ ...FILES, 'main.rs': `${lines()}// typed` });

    await apply(ada, { path: 'old.rs', text: '// first\n' });
    await apply(ada, { path: 'old.rs', text: '// second\n' });
    await expect.poll(() => pat.button('Undo this change by Ada').count()).toBe(3);
    await pat.button('Undo this change by Ada').nth(1).click();
    await pat.page.getByText(/has been changed in the same place since/).waitFor();
    expect((await filesOf(ada))['old.rs']).toBe('// second\n');
  });
});
