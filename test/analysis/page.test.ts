import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { audit } from '../browser/audit.ts';
import { startCommand } from '../folder/terminal.ts';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRelay } from '../support/rooms.ts';
import { INDEXING, PROJECT, RUST_SRC_PATH } from './project.ts';

describeWith(['chromium', 'rust-analyzer', 'bwrap', 'cargo'], 'rust-analyzer on the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('serves two guests from the moment it is allowed until it is revoked', INDEXING, async () => {
    const relay = await startRelay(PLAYGROUND);
    const folder = writeTree(scratchFolder(), PROJECT);
    const pair = startCommand(['pair', folder, '--relay', relay.url], { RUST_SRC_PATH, CRABRIX_HOME: scratchFolder() });
    const link = await pair.firstLine();
    await pair.hears('Type analyze to allow that.');
    const [ann, bob] = [
      await visit(link, { name: 'Ann', viewport: { width: 1440, height: 800 } }),
      await visit(link, { name: 'Bob' }),
    ];
    await ann.whole();
    expect(await ann.button(/rust-analyzer/).count()).toBe(0);
    const states = await ann.watch('.analyst');
    pair.types('analyze');
    for (const guest of [ann, bob]) await guest.button('Host’s rust-analyzer').waitFor(INDEXING);
    expect(await states()).toContain('Host’s rust-analyzer, indexing…');

    const { page } = ann;
    // While the next answer is on its way, the last list stays up and takes no click.
    const option = ({ page }, name: RegExp) =>
      page
        .locator('.cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)')
        .getByRole('option', { name, selected: true });
    /** Puts the pointer on the first place where a word stands. */
    const pointAt = async (word: string) => {
      const { x, y } = await ann.editor.evaluate((editor, word) => {
        const walker = document.createTreeWalker(editor, NodeFilter.SHOW_TEXT);
        while (walker.nextNode() && !walker.currentNode.textContent!.includes(word));
        const range = new Range();
        range.setStart(walker.currentNode, walker.currentNode.textContent!.indexOf(word) + 2);
        return range.getBoundingClientRect();
      }, word);
      await page.mouse.move(x, y + 8);
    };
    const clickOn = async (word: string) => {
      await pointAt(word);
      await page.mouse.down();
      await page.mouse.up();
    };
    const below = async ({ editor, page }, text: string) => {
      await editor.locator('.cm-line', { hasText: text }).click();
      await page.keyboard.press('End');
      await page.keyboard.press('Enter');
    };
    /** The page gives up on help that is slow to come, as it may be on a busy machine, so the guest asks again. */
    const insist = (help, askAgain: () => Promise<unknown>) =>
      vi.waitFor(
        () =>
          help.waitFor({ timeout: 3000 }).catch(async (error) => {
            await askAgain();
            throw error;
          }),
        { timeout: 60_000 },
      );
    const accept = async (guest, typed: string, offered: RegExp, result: string) => {
      await guest.page.keyboard.type(typed);
      await insist(option(guest, offered), () => guest.page.keyboard.press('Control+Space'));
      await option(guest, offered).click();
      await expect.poll(guest.text).toContain(result);
    };
    await below(ann, 'Buffer::new');
    await below(bob, 'let sides');
    await Promise.all([
      accept(ann, 'buffer.fo', /^format/, 'buffer.format()'),
      accept(bob, 'sides.first_c', /^first_chunk\(/, 'sides.first_chunk()'),
    ]);
    await bob.page.keyboard.type(';');
    await insist(page.locator('.signature b', { hasText: 'i: ' }), async () => {
      await page.keyboard.press('Backspace');
      await page.keyboard.type('(');
    });
    await page.keyboard.type('1);\n');
    await accept(ann, 'BTreeSe', /^BTreeSet.*use std::collections/, 'use std::collections::BTreeSet;');
    await page.keyboard.type('::<u8>::new().clear(1);');
    await page.locator('.captioned[data-caption*="expected 0 arguments"]').waitFor();
    await page.locator('.signature').waitFor({ state: 'detached' });

    await pointAt('area');
    await insist(page.locator('.insight', { hasText: 'Of a <img src=x> rectangle.' }), () =>
      page.mouse.move(0, 0).then(() => pointAt('area')),
    );
    await audit(page);
    await page.keyboard.type(' ');
    await page.locator('.insight.hover').waitFor({ state: 'detached' });
    await page.keyboard.down('Control');
    await clickOn('format');
    await page.keyboard.up('Control');
    await page
      .getByRole('dialog', { name: /^itoa-/ })
      .getByText('pub fn format')
      .waitFor();
    await page.keyboard.press('Escape');

    await clickOn('area');
    await page.keyboard.press('Shift+F12');
    await expect.poll(() => page.getByRole('dialog').getByRole('option').count()).toBe(2);
    await page.keyboard.press('Escape');
    await page.keyboard.press('F2');
    await ann.answer('surface');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await expect.poll(bob.text).toContain('shapes::surface(2, 3)');
    await expect.poll(() => readFileSync(join(folder, 'src/shapes.rs'), 'utf8')).toContain('fn surface');
    await clickOn('sides');
    await ann.button('Code actions').click();
    await page.getByRole('menuitem', { name: /^Quick fix/ }).click();
    await page.getByRole('option', { name: /^Insert explicit type/ }).click();
    await expect.poll(bob.text).toContain('let sides: Vec<i32>');
    await clickOn('surface');
    await page.keyboard.press('F12');
    await expect.poll(ann.text).toContain('pub fn surface');

    pair.types('revoke');
    await bob.button(/rust-analyzer/).waitFor({ state: 'detached' });
    await accept(bob, '\nbuff', /^buffer$/, '    buffer\n');
    await expect.poll(() => bob.page.locator('.captioned').count()).toBe(0);
  });
});
