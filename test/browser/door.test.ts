import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { startRelay, startRoom } from '../support/rooms.ts';

describeWith('chromium', 'who is in, on the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('the creator locks and removes, those present can reload, and whoever is refused is told why', async () => {
    const relay = await startRelay(PLAYGROUND);
    const pat = await visit(relay.url);
    await pat.button(/^Hello/).click();
    await pat.editor.waitFor();
    const bo = await visit(pat.page.url(), { name: 'Bo' });
    await bo.editor.waitFor();
    await pat.button('Lock the room').click();
    await bo.page.getByText('Locked', { exact: true }).waitFor();
    expect(await bo.button(/the room$|^Remove/).count()).toBe(0);
    const cy = await visit(pat.page.url(), { name: 'Cy' });
    await cy.page.getByRole('heading', { name: 'This room is locked' }).waitFor();
    for (const { page, editor } of [bo, pat]) {
      await page.reload();
      await editor.waitFor();
    }
    await pat.button('Unlock the room').click();
    await pat.button('Lock the room').waitFor();
    await cy.button('Try again').click();
    await cy.editor.waitFor();

    await pat.button('Remove Cy').click();
    await pat.button('Remove and lock').click();
    await cy.page
      .getByRole('status')
      .getByText(/removed you/)
      .waitFor();
    expect(await cy.saveState()).toBe('Removed');
    await expect.poll(pat.people).toEqual(['Pat', 'Bo']);
    await pat.button('Unlock the room').waitFor();
    await cy.page.reload();
    await cy.page.getByRole('heading', { name: 'You were removed from this room' }).waitFor();
  });

  test("a viewer's question reaches the room as text, marked as a viewer's, and within its limit", async () => {
    const { ada, link } = await startRoom({}, PLAYGROUND);
    const pat = await visit(link);
    await pat.editor.waitFor();
    const viewer = await visit((await ada.share('view')).link, { name: 'Vi' });
    const box = viewer.page.getByRole('textbox', { name: 'Question' });
    await box.fill('?'.repeat(501));
    await viewer.page.getByRole('alert').getByText('1 over the limit of 500').waitFor();
    await box.fill('Why <b>Box</b>?');
    await box.press('Enter');
    for (const { activity } of [pat, viewer]) {
      await expect.poll(activity).toContainEqual(expect.stringMatching(/^Vi Viewer’s question .*Why <b>Box<\/b>\?$/));
    }
  });
});
