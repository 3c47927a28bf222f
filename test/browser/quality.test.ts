import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { audit } from './audit.ts';

describeWith('chromium', 'the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('has no serious accessibility violation in either theme, on a laptop or a phone', async () => {
    const relay = await startRelay(PLAYGROUND);
    const { page, button, editor, menu } = await visit(relay.url);
    await button(/^Checkout/).waitFor();
    await audit(page);
    await button(/^Checkout/).click();
    await editor.waitFor();
    await (await joined(page.url())).say('Hello');
    await menu('Delete', 'src/money.rs');
    await button('Deleted src/money.rs').click();
    await button('Find in file').click();
    await button('Room menu').click();
    await audit(page);
    await page.keyboard.press('Escape');
    await button('Share').click();
    await audit(page);
    await page.keyboard.press('Escape');
    await page.setViewportSize({ width: 360, height: 640 });
    await audit(page);
    await page.goto(`${relay.url}/r#cut`);
    await page.getByRole('link', { name: 'Start a new room' }).waitFor();
    await audit(page);
  });

  test('can be used from the keyboard alone, and remembers a chosen theme', async () => {
    const { link, ada } = await startRoom({}, PLAYGROUND);
    const { page, editor, button } = await visit(link);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const focused = () => page.evaluate(() => document.activeElement!.ariaLabel ?? document.activeElement!.textContent);
    await editor.waitFor();
    await expect.poll(focused).toBe('Code');
    await press('Escape', 'Shift+Tab');
    expect(await focused()).toBe('Find in file');
    await button('main.rs').focus();
    await press('ArrowDown', 'Tab', 'Enter');
    await expect.poll(focused).toBe('Rename or move…');
    await press('Enter');
    await page.getByRole('dialog').waitFor();
    await press('x', 'Enter');
    await expect.poll(async () => (await ada.status()).files.map(({ path }) => path)).toEqual(['main.rs', 'x.rs']);
    await expect.poll(focused).toBe('Actions for x.rs');

    await button('Room menu').press('Enter');
    await page.getByRole('menuitemcheckbox', { name: 'Dark theme' }).press('Enter');
    await page.reload();
    await editor.waitFor();
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe('rgb(23, 24, 28)');
  });

  test('is ready to edit and to host runs within 250 KB, isolated, and keeps its assets cached', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    const headers = (await pat.page.goto(link))!.headers();
    await expect.poll(async () => (await ada.runtimeClients()).clients).toHaveLength(1);
    const loaded = await pat.page.evaluate(() =>
      (performance.getEntries() as PerformanceResourceTiming[]).flatMap(({ name, encodedBodySize: bytes }) =>
        bytes ? { name, bytes } : [],
      ),
    );
    const total = loaded.reduce((sum, { bytes }) => sum + bytes, 0);
    console.log(`First load: ${total} bytes`);
    expect(total).toBeLessThanOrEqual(250_000);
    const script = await fetch(loaded.find(({ name }) => name.endsWith('.js'))!.name);
    expect(script.headers.get('cache-control')).toContain('immutable');
    expect(headers['content-security-policy']).not.toContain('unsafe-inline');
    expect(await pat.page.evaluate(() => crossOriginIsolated)).toBe(true);
  });

  test('edits even if the part that runs code does not load', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    await pat.page.route('**/assets/run-*', (route) => route.abort());
    await pat.page.goto(link);
    await pat.type('// edited');
    await expect.poll(async () => (await ada.read('main.rs')).text).toContain('// edited');
    await pat.page.getByText('The part of this page that runs code did not load').waitFor();
  });
});
