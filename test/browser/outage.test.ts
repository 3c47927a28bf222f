import { systemClock } from '@crabrix/protocol';
import { expect, test } from 'vitest';
import { startValkey } from '../hosting/servers.ts';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { freePort } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { FILES, joined, startRelay, startRoom } from '../support/rooms.ts';

const OUTAGE_MS = 7 * 60_000;
/** Too large to be fetched on entering, so that it has to come back as a blob. */
const LARGE = '// filler\n'.repeat(20_000);

describeWith('chromium', 'the page through an outage', (executablePath) => {
  const visit = useChromium(executablePath);

  test('brings the room back after seven minutes without a relay, with what was typed and said meanwhile', async () => {
    const port = await freePort();
    const { ada, link, relay } = await startRoom({ files: { ...FILES, 'large.rs': LARGE } }, { ...PLAYGROUND, port });
    await ada.disconnect();
    const pat = await visit(`${relay.url}/meta/health`);
    await pat.page.clock.install();
    await pat.page.goto(link);
    await pat.button('large.rs').click();
    await expect.poll(pat.text).toContain('// filler');
    // The page can only bring back what it has fetched, and does that by itself a moment later.
    await pat.button('util.rs').click();
    await expect.poll(pat.text).toBe(FILES['util.rs']);
    await pat.button('main.rs').click();
    await expect.poll(pat.text).toBe(FILES['main.rs']);
    await relay.close();
    await pat.page.getByText('Keep typing').waitFor();
    await pat.type('// early');
    await pat.page.getByRole('textbox', { name: 'Message' }).fill('Anyone there?');
    await pat.page.keyboard.press('Enter');
    for (let minute = 0; minute < 7; minute++) await pat.page.clock.fastForward(60_000);
    await pat.type(' and late');
    expect(await pat.saveState()).toBe('Offline');

    await startRelay({ ...PLAYGROUND, port, clock: { ...systemClock, now: () => Date.now() + OUTAGE_MS } });
    await pat.page.clock.fastForward(5000);
    await expect.poll(pat.saveState).toBe('Saved');
    const bo = await joined(link);
    expect((await bo.read('main.rs')).text).toBe(`${FILES['main.rs']}// early and late`);
    await expect.poll(async () => (await bo.snapshot()).document.files['large.rs']).toBe(LARGE);
    expect((await bo.status()).events).toContainEqual(expect.objectContaining({ text: 'Anyone there?' }));
  });

  describeWith('valkey-server', 'with Valkey', (program) => {
    test('a restarted relay has the room for a page that comes later, and for one that typed through it', async () => {
      const options = { ...PLAYGROUND, port: await freePort(), store: (await startValkey(program)).url };
      const first = await startRelay(options);
      const pat = await visit(first.url);
      await pat.button(/^Checkout/).click();
      await pat.type('// before');
      await expect.poll(pat.saveState).toBe('Saved');
      const [link, saved] = [pat.page.url(), await pat.text()];
      // Away, so that only the store can give the room back.
      await pat.page.context().setOffline(true);
      await first.close();
      await pat.type(' and during');
      await startRelay(options);
      const bo = await visit(link, { name: 'Bo' });
      await expect.poll(bo.text).toBe(saved);
      await pat.page.context().setOffline(false);
      await expect.poll(bo.text).toBe(`${saved} and during`);
    });
  });
});
