import { expect, test } from 'vitest';
import { PHONE, PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, startRoom } from '../support/rooms.ts';
import { wireOf } from './wire.ts';

const LONG = `// the top\n${'// filler\n'.repeat(2000)}// the spot`;

describeWith('chromium', 'Follow', (executablePath) => {
  const visit = useChromium(executablePath);

  test('takes a viewer and a phone along through files, jumps, a reload and an outage', async () => {
    const { ada, link } = await startRoom({ files: { ...FILES, 'long.rs': LONG } }, PLAYGROUND);
    const teacher = await visit(link, { name: 'Tess' });
    const viewer = await visit((await ada.share('view')).link, { name: 'Vi' });
    const phone = await visit(link, { name: 'Fo', ...PHONE });
    await viewer.editor.click();
    await viewer.button('Follow Tess').click();
    await phone.editor.tap();
    await phone.button('People').tap();
    await phone.button('Follow Tess').tap();
    const bothSee = async (text: string) => {
      for (const { page } of [viewer, phone]) await page.getByText(text).waitFor();
    };

    await teacher.button('util.rs').click();
    await bothSee('pub fn greet');
    await teacher.button('long.rs').click();
    await bothSee('// the top');
    await teacher.type('!');
    await bothSee('// the spot!');
    await teacher.type('', 'start');
    await bothSee('// the top');

    const wire = await wireOf(teacher.page);
    await expect.poll(teacher.saveState).toBe('Saved');
    await teacher.page.reload();
    await teacher.type('?');
    await bothSee('// the spot!?');
    await wire.cut();
    await bothSee('Waiting for Tess');
    await teacher.button('util.rs').click();
    wire.mend();
    await bothSee('pub fn greet');
    await bothSee('Following Tess');

    await phone.editor.tap();
    await phone.page.getByText('You stopped following Tess.').waitFor();
    await viewer.editor.click();
    await viewer.button('Resume').click();
    await teacher.button('main.rs').click();
    await expect.poll(viewer.text).toBe(FILES['main.rs']);
    expect(await phone.text()).toBe(FILES['util.rs']);
  });

  test("goes to an agent's selection and commits, and ends with one's own typing", async () => {
    const { ada, link } = await startRoom({ files: { ...FILES, 'long.rs': LONG } }, PLAYGROUND);
    const pat = await visit(link);
    await pat.button('Follow Ada').click();
    const { revision } = await ada.status();
    await ada.select('long.rs', LONG.length - 2, LONG.length - 1, revision);
    await pat.page.getByText('// the spot').waitFor();
    await ada.apply({
      expectedRevision: revision,
      changes: [{ path: 'util.rs', text: `${FILES['util.rs']}// added\n` }],
    });
    await pat.page.getByText('// added').waitFor();
    await pat.type('x');
    await expect.poll(() => pat.button('Follow Ada').getAttribute('aria-pressed')).toBe('false');
  });
});
