import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Crabrix } from '@crabrix/sdk';
import type { Route } from 'playwright-core';
import { expect, test } from 'vitest';
import { PHONE, PLAYGROUND, useChromium } from '../support/browser.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, joined, startRoom, typist } from '../support/rooms.ts';

const textOf = (client: Crabrix, path: string) => async () => (await client.read(path)).text;

async function change(client: Crabrix, ...changes: any[]) {
  await client.apply({ expectedRevision: (await client.status()).revision, merge: true, changes });
}

describeWith('chromium', 'the editor', (executablePath) => {
  const visit = useChromium(executablePath);

  async function open(files: Record<string, string> = FILES, options: Parameters<typeof visit>[1] = {}) {
    const room = await startRoom({ files }, { ...PLAYGROUND, limits: { maxFileBytes: 65_536 } });
    const pat = await visit(room.link, options);
    await pat.editor.waitFor();
    await pat.whole();
    return { ...room, pat, paste: pat.paste, keyboard: pat.page.keyboard, main: textOf(room.ada, 'main.rs') };
  }

  test('CRLF, a byte order mark and emoji never shift where typing lands', async () => {
    const { ada, pat, paste, keyboard, main } = await open({ 'main.rs': '\uFEFF// 😀\r\n// two\r\n// three\r\n' });
    await pat.type('', 'start');
    for (const key of ['ArrowDown', 'ArrowDown', 'End', '!']) await keyboard.press(key);
    await expect.poll(main).toBe('// 😀\n// two\n// three!\n');
    await change(ada, { path: 'main.rs', text: '// 😁\n// two\n// three!\n' });
    await expect.poll(pat.text).toContain('😁');
    await paste('\uFEFF a\r\n// b\r// c');
    await keyboard.type('?');
    await expect.poll(main).toBe('// 😁\n// two\n// three! a\n// b\n// c?\n');
    expect(await pat.text()).toBe(await main());
  });

  test('a paste past a limit or with a NUL is refused by name, and later typing is saved', async () => {
    const { pat, paste, main } = await open();
    await paste('é'.repeat(33_000));
    await pat.page.getByRole('alert').getByText('the limit for a file is 65536').waitFor();
    await paste('a\0b');
    await pat.page.getByRole('alert').getByText('NUL').waitFor();
    await pat.type('// fine');
    await expect.poll(main).toBe(`${FILES['main.rs']}// fine`);
  });

  test('an undo that would pass a limit in bytes is refused too', async () => {
    const { ada, pat, keyboard, main } = await open({ 'main.rs': '// 日本\n'.repeat(4000) });
    await pat.editor.press('ControlOrMeta+a');
    await keyboard.press('Delete');
    await expect.poll(main).toBe('');
    const theirs = '// ours\n'.repeat(5000);
    await change(ada, { path: 'main.rs', text: theirs });
    await expect.poll(pat.text).toContain('ours');
    await keyboard.press('ControlOrMeta+z');
    await pat.page.getByRole('alert').getByText('the limit for a file is 65536').waitFor();
    await expect.poll(pat.saveState).toBe('Saved');
    expect(await main()).toBe(theirs);
  });

  test('a composition finishes intact while a peer types on its line and the rest of the page loads', async () => {
    const { ada, link, pat, main } = await open({ 'main.rs': '// ' });
    const held: Route[] = [];
    await pat.page.route('**/assets/run-*', (route) => void held.push(route));
    await pat.page.reload({ waitUntil: 'commit' });
    await expect.poll(() => held.length).toBe(1);
    const peer = await typist(link);
    const cdp = await pat.page.context().newCDPSession(pat.page);
    await pat.type('');
    for (const [step, text] of ['に', 'にほ', 'にほん'].entries()) {
      await cdp.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length });
      peer.type('main.rs', 2 + step, 'x');
      // The message comes after the typing, so both have reached the page.
      await peer.room.say(`step ${step}`);
      await pat.page.getByText(`step ${step}`).waitFor();
      await held.pop()?.continue();
      await expect.poll(async () => (await ada.runtimeClients()).clients).toHaveLength(1);
      await expect.poll(main).toBe(`//${'x'.repeat(step + 1)} ${text}`);
    }
    await cdp.send('Input.insertText', { text: '日本' });
    await expect.poll(main).toBe('//xxx 日本');
    await expect.poll(pat.text).toBe('//xxx 日本');
  });

  test("undo takes back only one's own edit, across a change of file and with Vim keys", async () => {
    const { ada, pat, keyboard, main } = await open();
    await pat.type('');
    await keyboard.insertText('// mine');
    await pat.button('util.rs').click();
    await change(ada, { path: 'main.rs', edits: [{ oldText: 'mod util;', newText: '// theirs\nmod util;' }] });
    await pat.button('main.rs').click();
    const theirs = `// theirs\n${FILES['main.rs']}`;
    await expect.poll(pat.text).toBe(`${theirs}// mine`);
    // The cursor has kept its place in text that moved meanwhile.
    await keyboard.insertText('!');
    await expect.poll(main).toBe(`${theirs}// mine!`);
    for (let times = 0; times < 3; times++) await keyboard.press('ControlOrMeta+z');
    await expect.poll(main).toBe(theirs);

    expect(pat.requests.filter((url) => url.includes('vim'))).toEqual([]);
    await pat.menu('Vim keys');
    await pat.page.getByText('NORMAL').waitFor();
    await pat.editor.pressSequentially('ggdd');
    await expect.poll(main).toBe(FILES['main.rs']);
    await keyboard.type('u');
    await expect.poll(main).toBe(theirs);
  });

  test('it indents, closes brackets, completes words and keywords, and searches', async () => {
    const { pat, keyboard, main } = await open({ 'main.rs': 'fn sideways() {}\n' });
    const complete = async (typed: string, option: string) => {
      await keyboard.type(typed);
      await pat.page.getByRole('option', { name: option, exact: true }).click();
    };
    await pat.type('fn main() {\n');
    await complete('retu', 'return');
    await complete(' sidew', 'sideways');
    await expect.poll(main).toBe('fn sideways() {}\nfn main() {\n    return sideways\n}');
    await expect.poll(() => pat.page.locator('.syntax-keyword').allTextContents()).toEqual(['fn', 'fn', 'return']);
    await keyboard.press('ControlOrMeta+f');
    await keyboard.type('sideways');
    await expect.poll(() => pat.page.locator('.cm-searchMatch').count()).toBe(2);
  });

  test('Enter after a whole word, undo in the search panel, a bad pattern and comments in TOML do as expected', async () => {
    const { pat, keyboard } = await open({
      'main.rs': '',
      'Cargo.toml': '[package]\nname = "a"',
      'README.md': '# Title',
    });
    await pat.type('else');
    await pat.page.getByRole('option', { name: 'else', exact: true }).waitFor();
    // The list ignores keys in its first moments.
    await keyboard.press('Shift', { delay: 100 });
    await keyboard.press('Enter');
    await expect.poll(pat.text).toBe('else\n');

    await pat.button('Cargo.toml').click();
    await expect.poll(() => pat.page.locator('.syntax-string').allTextContents()).toEqual(['"a"']);
    await keyboard.press('ControlOrMeta+f');
    await pat.page.getByRole('textbox', { name: 'Find' }).pressSequentially('a');
    const replacement = pat.page.getByRole('textbox', { name: 'Replace' });
    await replacement.pressSequentially('o');
    await pat.button('Replace all').click();
    await expect.poll(pat.text).toBe('[pockoge]\nnome = "o"');
    await keyboard.press('ControlOrMeta+z');
    await expect.poll(pat.text).toBe('[package]\nname = "a"');
    expect(await replacement.inputValue()).toBe('o');
    await pat.page.getByLabel('Regexp').check();
    await pat.page.getByRole('textbox', { name: 'Find' }).pressSequentially('(');
    await pat.page.getByRole('alert').getByText('not a valid regular expression').waitFor();
    await pat.editor.press('ControlOrMeta+End');
    await keyboard.press('ControlOrMeta+/');
    await expect.poll(pat.text).toBe('[package]\n# name = "a"');

    await pat.button('README.md').click();
    await expect
      .poll(async () => (await pat.page.locator('.syntax-heading').allTextContents()).join(''))
      .toContain('Title');
  });

  test('every cursor and selection of several shows, and takes the typing', async () => {
    const { pat, keyboard, main } = await open({ 'main.rs': '// one\n// one\n// one' });
    const drawn = (kind: string) => () => pat.page.locator(`.extra-${kind}:visible`).count();
    await pat.type('');
    for (let times = 0; times < 3; times++) await keyboard.press('ControlOrMeta+d');
    await expect.poll(drawn('selection')).toBe(2);
    expect(await pat.page.evaluate(() => String(getSelection()))).toBe('one');
    await keyboard.type('two');
    await expect.poll(main).toBe('// two\n// two\n// two');
    await expect.poll(drawn('caret')).toBe(2);
    await pat.type('', 'start');
    await expect.poll(drawn('caret')).toBe(0);
  });

  test('a new file shows in a closed folder, deleted namesakes can be told apart, and a drop on the header adds', async () => {
    const { ada, pat } = await open({ ...FILES, 'a/mod.rs': '', 'b/mod.rs': '// b', 'b/keep.rs': '' });
    await pat.button('b/').click();
    await pat.menu('New file here…', 'b/');
    await pat.answer('b/new.rs');
    await pat.button('b/new.rs').waitFor();
    await pat.page.getByRole('dialog').waitFor({ state: 'detached' });
    await change(ada, { path: 'a/mod.rs', delete: true }, { path: 'b/mod.rs', delete: true });
    const told = () => pat.button(/^Deleted /).evaluateAll((rows) => rows.map((row) => row.ariaDescription));
    await expect.poll(told).toEqual(['0 B · a/', '4 B · b/']);
    const file = join(scratchFolder(), 'dropped.rs');
    writeFileSync(file, '// dropped');
    await pat.drop([file], 300, 20);
    await expect.poll(textOf(ada, 'dropped.rs')).toBe('// dropped');
  });

  test('files are created, copied, moved, purged and set as the entry, and a clash is explained', async () => {
    const { ada, pat, keyboard } = await open();
    await pat.button('New file').click();
    await pat.answer('Main.rs');
    await pat.page.getByRole('dialog').getByText('compared without case').waitFor();
    await pat.answer('bin/tool.rs');
    await pat.page.getByRole('heading', { name: 'tool.rs' }).waitFor();
    await keyboard.type('// new');
    await pat.menu('Copy…', 'bin/tool.rs');
    await pat.answer('spare.rs');
    await pat.page.getByRole('heading', { name: 'spare.rs' }).waitFor();
    await pat.button('util.rs').dragTo(pat.button('bin/'));
    await pat.button('bin/util.rs').waitFor();
    await pat.menu('Delete', 'main.rs');
    await expect.poll(async () => (await ada.status()).recovery).toHaveLength(1);
    await pat.page.locator('.toast').getByText('Undo').click();
    await expect.poll(async () => (await ada.status()).entryFile).toBe('main.rs');
    await pat.menu('Delete', 'main.rs');
    await pat.page.getByText('There is no entry file').waitFor();
    await pat.menu('Set as entry', 'spare.rs');
    await pat.button('Delete main.rs for good').click();
    await pat.button('Delete for good').click();
    await pat.page.getByRole('dialog').waitFor({ state: 'detached' });
    await pat.page.getByLabel('Edition').selectOption('2024');
    await pat.menu('Rename the room…');
    await pat.answer('Tools');
    const files = { 'bin/tool.rs': '// new', 'bin/util.rs': FILES['util.rs'], 'spare.rs': '// new' };
    await expect
      .poll(async () => (await ada.snapshot()).document)
      .toEqual({ name: 'Tools', edition: '2024', entryFile: 'spare.rs', files });
    expect(await ada.status()).toMatchObject({ recovery: [], blocked: [] });
    const deeds = async () => (await pat.activity()).map((line) => line.replace('Pat ', ''));
    await expect
      .poll(deeds)
      .toEqual([
        'created tool.rs',
        'created spare.rs',
        'renamed util.rs to bin/util.rs',
        'deleted main.rs',
        'restored main.rs',
        'deleted main.rs',
        'made spare.rs the entry',
        'deleted main.rs for good',
        'set the edition to 2024',
        'renamed the room to “Tools”',
      ]);

    const chooser = pat.page.waitForEvent('filechooser');
    await pat.button('Add files from this device').click();
    const file = (name: string, text: string) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
    await (await chooser).setFiles([file('extra.rs', '// a\r\n'), file('.env', 'KEY=1'), file('spare.rs', '')]);
    await pat.page.getByRole('list', { name: 'Left out' }).getByText('.env').waitFor();
    await pat.page.getByText('a file already has that path').waitFor();
    await pat.button('Add files').click();
    await expect.poll(textOf(ada, 'extra.rs')).toBe('// a\n');
  });

  test('two files that claim one path both stay, with an explanation and a way out', async () => {
    const { ada, link, pat } = await open();
    const { room, file } = await typist(link);
    room.live.doc.getMap<any>('files').get(file('util.rs').id).set('path', 'main.rs');
    await pat.page.getByText('This project cannot run yet').waitFor();
    await pat.button(/^conflict-/).click();
    await pat.page.getByText('Two files were given the path main.rs').waitFor();
    await pat.button('Rename').click();
    await pat.answer('other.rs');
    await expect.poll(async () => (await ada.status()).files.map(({ path }) => path)).toEqual(['main.rs', 'other.rs']);
  });

  test("peers' names and messages stay text, and one's own name can change", async () => {
    const { ada, link, pat } = await open();
    const markup = '<img src=x><b>hi</b>';
    await (await joined(link, markup)).say(markup);
    await pat.page.getByRole('log', { name: 'Activity' }).getByRole('paragraph').getByText(markup).waitFor();
    await expect.poll(pat.people).toEqual(['Pat', 'Ada', markup]);
    expect(await pat.page.locator('main img').count()).toBe(0);
    await pat.button('Change your name').click();
    await pat.answer('Patricia');
    await expect.poll(async () => (await ada.status()).participants.map(({ name }) => name)).toContain('Patricia');
    expect((await pat.activity()).at(-1)).toBe('Pat is now Patricia');
  });

  test('a 360 px phone shows one pane at a time, and types symbols from their own row', async () => {
    const { pat, main } = await open({ ...FILES, 'main.rs': '' }, PHONE);
    for (const symbol of ['&', '::', '{', ';']) await pat.button(symbol).tap();
    await expect.poll(main).toBe('&::{;}');
    for (const pane of ['People', 'Output', 'Files']) {
      await pat.page.getByRole('navigation', { name: 'Panes' }).getByText(pane).tap();
      await pat.editor.waitFor({ state: 'hidden' });
      expect(await pat.page.evaluate(() => document.querySelector('.room')!.scrollWidth)).toBe(360);
    }
    await pat.button('util.rs').tap();
    await expect.poll(pat.text).toBe(FILES['util.rs']);
    await pat.button('Find in file').tap();
    for (const name of ['Match case', 'Regexp', 'By word']) await pat.page.getByLabel(name).tap();
  });
});
