import { expect, test } from 'vitest';
import { PLAYGROUND, playground, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, joined, newClient, startRelay, startRoom, typist } from '../support/rooms.ts';
import { wireOf } from './wire.ts';

describeWith('chromium', "the page's connection", (executablePath) => {
  const visit = useChromium(executablePath);

  /** A page whose sockets pass only the frames that `wire.passes` lets through. */
  async function overWire() {
    const room = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${room.relay.url}/meta/health`);
    const wire = await wireOf(pat.page);
    await pat.page.clock.install();
    await pat.page.goto(room.link);
    await pat.whole();
    await expect.poll(pat.saveState).toBe('Saved');
    return { ...room, pat, wire };
  }

  test('on a silent network it never says Saved, warns before leaving, and delivers the typing later', async () => {
    const { ada, link, pat, wire } = await overWire();
    wire.passes = () => false;
    await pat.type('// kept');
    expect(await pat.saveState()).not.toBe('Saved');
    const asked: string[] = [];
    pat.page.on('dialog', (dialog) => asked.push(dialog.type()) && dialog.dismiss());
    await pat.page.evaluate(() => void setTimeout(() => location.reload()));
    await expect.poll(() => asked).toEqual(['beforeunload']);
    await pat.page.evaluate(() => location.assign('#elsewhere'));
    await expect.poll(() => asked).toEqual(['beforeunload', 'confirm']);
    await expect.poll(() => pat.page.url()).toBe(link);
    await pat.page.getByText('Reconnecting…').waitFor();
    wire.mend();
    await expect.poll(pat.saveState).toBe('Saved');
    await expect.poll(async () => (await ada.read('main.rs')).text).toBe(`${FILES['main.rs']}// kept`);
  });

  test.each([
    ['reached the relay', (type?: string) => type === 'sent'],
    ['was lost too', () => false],
  ])('a message whose answer was lost in a long outage arrives once, if it %s', async (_how, passes) => {
    const { ada, pat, wire } = await overWire();
    const heard = async () => (await ada.status()).events.filter((event) => 'text' in event);
    let sent = false;
    wire.passes = (type) => {
      sent ||= type === 'sent';
      return passes(type);
    };
    await pat.page.getByRole('textbox', { name: 'Message' }).fill('Once');
    await pat.page.keyboard.press('Enter');
    await expect.poll(() => sent).toBe(true);
    for (let step = 0; step < 12; step++) await pat.page.clock.fastForward(5000);
    await expect.poll(pat.saveState).toBe('Offline');
    expect(await pat.activity()).toEqual(['Not sent yet CancelOnce']);
    wire.mend();
    await pat.page.clock.fastForward(5000);
    await expect.poll(pat.saveState).toBe('Saved');
    expect(await pat.page.locator('.message p').allTextContents()).toEqual(['Once']);
    // Whatever the page sent before this has reached Ada once this has.
    await pat.type('// last');
    await expect.poll(async () => (await ada.read('main.rs')).text).toContain('// last');
    expect(await heard()).toHaveLength(1);
  });

  test('an action that the relay is slow to answer shows, and moves nothing from under the pointer', async () => {
    const { pat, wire } = await overWire();
    const row = () => pat.button('main.rs').boundingBox();
    const before = await row();
    await pat.button('Actions for util.rs').click();
    const item = pat.page.getByRole('menu').getByText('Delete');
    await item.waitFor();
    // With its timers stopped, the page does not take the silence for an outage.
    await pat.page.clock.pauseAt(Date.now() + 60_000);
    wire.passes = (type) => type !== 'sent';
    await item.dispatchEvent('click');
    await pat.page.getByText('Under way: Delete util.rs').waitFor();
    expect(await row()).toEqual(before);
  });

  test('an update dropped on the way is fetched again', async () => {
    const { link, pat, wire } = await overWire();
    const peer = await typist(link);
    let entries = 0;
    wire.passes = (type) => type !== 'entry' || ++entries > 1;
    peer.type('main.rs', 0, '// dropped\n');
    await expect.poll(() => entries).toBeGreaterThan(0);
    peer.type('main.rs', 0, '// later\n');
    await expect.poll(pat.text).toBe(`// later\n// dropped\n${FILES['main.rs']}`);
  });

  test("five reloads in a full room keep one seat, one cursor and the creator's right to end it", async () => {
    const relay = await startRelay({ ...PLAYGROUND, limits: { maxEditors: 4 } });
    const pat = await visit(relay.url);
    await pat.button(/^Hello/).click();
    await pat.editor.waitFor();
    const link = pat.page.url();
    const bo = await visit(link, { name: 'Bo' });
    await bo.editor.waitFor();
    const [cy] = [await joined(link, 'Cy'), await joined(link, 'Di')];
    const seat = async () => (await cy.status()).participants.filter(({ name }) => name === 'Pat').map(({ id }) => id);
    await expect.poll(seat).toHaveLength(1);
    const first = await seat();
    for (let times = 0; times < 5; times++) {
      await pat.page.reload();
      await pat.type('/');
      await expect.poll(pat.saveState).toBe('Saved');
    }
    await expect.poll(seat).toEqual(first);
    await expect.poll(() => bo.page.locator('.peer-caret').allTextContents()).toEqual(['Pat']);

    // A duplicate inherits the tab's storage, and must not take the seat from under it.
    const opened = pat.page.context().waitForEvent('page');
    await pat.page.evaluate(() => void open(location.href));
    // It is the creator's too, so it gets in although the room is full.
    await playground(await opened).editor.waitFor();
    await expect.poll(bo.people).toEqual(expect.arrayContaining(['Bo', 'Cy', 'Di', 'Pat', 'Pat 2']));
    await expect.poll(pat.people).toHaveLength(5);

    await bo.button('Share').click();
    await pat.menu('End the room…');
    await pat.button('End room').click();
    await bo.page.getByText('The creator ended the room.').waitFor();
    await bo.page.getByRole('dialog').getByText('there is no link to share').waitFor();
    expect(await bo.text()).toMatch(/Hello, world.*\/{5}$/s);
    await bo.page.reload();
    await bo.page.getByRole('heading', { name: 'This room was ended' }).waitFor();
  });

  test("pasting another room's link into the tab leaves the first room and carries none of its text over", async () => {
    const { relay, ada, link } = await startRoom({}, PLAYGROUND);
    const other = newClient({ name: 'Oz', relay: relay.url });
    const second = await other.create({ name: 'Other', files: { 'main.rs': '// other\n' } });
    const pat = await visit(link);
    await pat.type('// private');
    await expect.poll(pat.saveState).toBe('Saved');
    await pat.page.goto(second.link);
    await expect.poll(pat.text).toBe('// other\n');
    await pat.editor.press('ControlOrMeta+z');
    await pat.type('// here');
    await expect.poll(async () => (await other.snapshot()).document.files).toEqual({ 'main.rs': '// other\n// here' });
    await expect.poll(async () => (await ada.status()).participants).toHaveLength(1);
    await expect.poll(pat.saveState).toBe('Saved');
    await pat.page.goBack();
    await expect.poll(pat.text).toBe(`${FILES['main.rs']}// private`);
  });
});
