import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, startRelay, startRoom } from '../support/rooms.ts';
import { wireOf } from './wire.ts';

describeWith('chromium', 'work on the page is not lost or misplaced', (executablePath) => {
  const visit = useChromium(executablePath);

  test('keys meant for a file that is deleted for good go nowhere, and both people are told', async () => {
    const { ada, link } = await startRoom({}, PLAYGROUND);
    const [al, bo] = [await visit(link, { name: 'Al' }), await visit(link, { name: 'Bo' })];
    await bo.button('util.rs').click();
    await bo.type('// mine');
    await al.menu('Delete', 'util.rs');
    await al.button('Delete util.rs for good').click();
    await al.page.getByRole('dialog').getByText('Bo has this file open').waitFor();
    await al.button('Delete for good').click();
    await bo.page.getByText('util.rs was deleted for good.').waitFor();
    await bo.page.keyboard.type('stray keys\n');
    await bo.button('Open another file').click();
    await bo.type('// meant');
    await expect.poll(async () => (await ada.read('main.rs')).text).toBe(`${FILES['main.rs']}// meant`);
  });

  test('leaving an ended room asks first, until its files are downloaded', async () => {
    const relay = await startRelay(PLAYGROUND);
    const pat = await visit(relay.url);
    await pat.button(/^Hello/).click();
    await pat.menu('End the room…');
    await pat.button('End room').click();
    await expect.poll(pat.saveState).toBe('Ended');
    const [link, asked] = [pat.page.url(), [] as string[]];
    pat.page.on('dialog', (dialog) => asked.push(dialog.type()) && dialog.dismiss());
    await pat.page.evaluate(() => void setTimeout(() => location.reload()));
    await expect.poll(() => asked).toEqual(['beforeunload']);
    await pat.page.evaluate(() => history.back());
    await expect.poll(() => asked).toEqual(['beforeunload', 'confirm']);
    await expect.poll(() => pat.page.url()).toBe(link);
    await Promise.all([pat.page.waitForEvent('download'), pat.button('Download').click()]);
    await pat.page.reload();
    await pat.page.getByRole('heading', { name: 'This room was ended' }).waitFor();
    expect(asked).toHaveLength(2);
  });

  test('offline, actions and messages show that they wait; those cancelled never happen, and the rest do', async () => {
    const relay = await startRelay(PLAYGROUND);
    const pat = await visit(relay.url);
    const { page, button } = pat;
    await button(/^Checkout/).click();
    await pat.whole();
    await page.context().setOffline(true);
    await expect.poll(pat.saveState).toBe('Offline');
    const cancelWhileWaiting = async () => {
      await page.getByRole('dialog').getByText('Waiting for the relay').waitFor();
      await button('Cancel').click();
    };
    await button('New file').click();
    await pat.answer('cancelled.rs');
    await cancelWhileWaiting();
    await pat.menu('End the room…');
    await button('End room').click();
    await cancelWhileWaiting();
    await pat.menu('Delete', 'src/cart.rs');
    await page.getByText('Delete src/cart.rs').waitFor();
    await button('Cancel').click();
    await pat.menu('Delete', 'src/money.rs');

    const box = page.getByRole('textbox', { name: 'Message' });
    for (const text of ['first', 'regretted', 'second']) {
      await box.fill(text);
      await box.press('Enter');
    }
    await button('Cancel this message').nth(1).click();
    await expect.poll(() => box.inputValue()).toBe('regretted');
    expect(await pat.activity()).toEqual(['Not sent yet Cancelfirst', 'Not sent yet Cancelsecond']);
    const asked = page.waitForEvent('dialog');
    await page.evaluate(() => history.back());
    expect((await asked).message()).toContain('has not been sent');
    await (await asked).dismiss();

    await page.context().setOffline(false);
    await expect.poll(pat.saveState).toBe('Saved');
    expect(await page.locator('.message p').allTextContents()).toEqual(['first', 'second']);
    await expect
      .poll(() => page.locator('.file-list .row-name').allTextContents())
      .toEqual(['src', 'cart.rs', 'main.rs']);

    await box.fill('x'.repeat(4005));
    await box.press('Enter');
    await page.getByRole('alert').getByText('5 over the limit of 4000').waitFor();
    expect(await box.inputValue()).toHaveLength(4005);
  });

  test('a line moved past a peer or under them leaves their typing whole, and undo follows text that the peer restored', async () => {
    const { ada, link } = await startRoom({ files: { ...FILES, 'main.rs': '// a\n// b\n// c' } }, PLAYGROUND);
    const [al, bo] = [await visit(link, { name: 'Al' }), await visit(link, { name: 'Bo' })];
    const wire = await wireOf(al.page);
    await al.page.reload();
    await al.whole();
    const bothShow = async (text: string) => {
      for (const read of [al.text, bo.text, async () => (await ada.read('main.rs')).text])
        await expect.poll(read).toBe(text);
    };
    await bo.type('', 'start');
    for (const key of ['ArrowDown', 'End', '1']) await bo.page.keyboard.press(key);
    await bothShow('// a\n// b1\n// c');
    await al.type('', 'start');
    await al.page.keyboard.press('Alt+ArrowDown');
    await bothShow('// b1\n// a\n// c');
    for (const key of ['2', 'Home']) await bo.page.keyboard.press(key);
    await al.page.keyboard.press('Alt+ArrowUp');
    await bothShow('// a\n// b12\n// c');
    await bo.page.keyboard.press('/');
    await bothShow('// a\n/// b12\n// c');
    await bo.type('/', 'start');
    await bothShow('/// a\n/// b12\n// c');
    // These reach Bo as one update, as quick keys do on a slow link.
    await wire.cut();
    for (const key of ['Alt+ArrowDown', 'Alt+ArrowDown', '!']) await al.page.keyboard.press(key);
    wire.mend();
    await bothShow('/// b12\n// c\n!/// a');
    await bo.page.keyboard.press('3');
    await bothShow('/// b12\n// c\n!/3// a');
    // Al moves the line without these keys, which are on their way.
    await wire.cut();
    await bo.page.keyboard.type('45');
    await al.page.keyboard.press('Alt+ArrowUp');
    wire.mend();
    await bothShow('/// b12\n!/345// a\n// c');
    await bo.page.keyboard.press('6');
    const moved = '/// b12\n!/3456// a\n// c';
    await bothShow(moved);

    // Opening a file ends a step of undo.
    const startStep = async (person: typeof al) => {
      for (const path of ['util.rs', 'main.rs']) await person.button(path).click();
      await person.type('');
    };
    for (const line of ['\n// one', '\n// two']) {
      await startStep(al);
      await al.page.keyboard.insertText(line);
    }
    await bothShow(`${moved}\n// one\n// two`);
    await startStep(bo);
    await bo.page.keyboard.press('ControlOrMeta+Shift+k');
    await bothShow(`${moved}\n// one`);
    await bo.page.keyboard.press('ControlOrMeta+z');
    await bothShow(`${moved}\n// one\n// two`);
    await al.page.keyboard.press('ControlOrMeta+z');
    await bothShow(`${moved}\n// one`);
  });

  test("Vim's u takes back one command, however fast or slowly it was typed", async () => {
    const { link } = await startRoom({ files: { 'main.rs': '// a\n// b\n// c' } }, PLAYGROUND);
    const { page, menu, editor, text } = await visit(link);
    await menu('Vim keys');
    await page.getByText('NORMAL').waitFor();
    await editor.pressSequentially('ddddu');
    await expect.poll(text).toBe('// b\n// c');
    await page.keyboard.type('A12', { delay: 550 });
    for (const key of ['Escape', 'u']) await page.keyboard.press(key);
    await expect.poll(text).toBe('// b\n// c');
  });
});
