import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { audit } from './audit.ts';

describeWith('chromium', 'the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('has no serious accessibility violation in either theme, on a laptop or a phone', async () => {
    const relay = await startRelay(PLAYGROUND);
    const { page, button, whole, menu } = await visit(relay.url);
    await button(/^Checkout/).waitFor();
    await audit(page);
    await button(/^Checkout/).click();
    await whole();
    await (await joined(page.url())).say('Hello');
    await page.getByRole('log', { name: 'Activity' }).getByText('Hello').waitFor();
    await menu('Delete', 'src/money.rs');
    await button('Deleted src/money.rs').click();
    await button('Find in file').click();
    await button('Room menu').click();
    await page.getByRole('menuitem').first().waitFor();
    await audit(page);
    await page.keyboard.press('Escape');
    await button('Share').click();
    await page.getByRole('dialog').waitFor();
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

  test('needs at most 250 KB before one can type and have it saved', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    // Whatever is asked for once the editor is on screen never arrives.
    await pat.page.route('**/assets/**', async (route) => {
      if ((await pat.editor.count()) === 0) await route.continue();
    });
    await pat.page.goto(link, { waitUntil: 'commit' });
    await pat.type('// edited');
    await expect.poll(async () => (await ada.read('main.rs')).text).toContain('// edited');
    const total = await pat.page.evaluate(() =>
      (performance.getEntries() as PerformanceResourceTiming[]).reduce(
        (sum, entry) => sum + (entry.encodedBodySize ?? 0),
        0,
      ),
    );
    console.log(`Before one can type: ${total} bytes`);
    expect(total).toBeGreaterThan(100_000);
    expect(total).toBeLessThanOrEqual(250_000);
  });

  test('offers to host runs, is isolated, and keeps its assets cached', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    const headers = (await pat.page.goto(link))!.headers();
    await expect.poll(async () => (await ada.runtimeClients()).clients).toHaveLength(1);
    const script = await fetch(pat.requests.find((url) => url.endsWith('.js'))!);
    expect(script.headers.get('cache-control')).toContain('immutable');
    expect(headers['content-security-policy']).not.toContain('unsafe-inline');
    expect(await pat.page.evaluate(() => crossOriginIsolated)).toBe(true);
  });

  test('edits even if other parts of it do not load, and says so in plain words', async () => {
    const { link, relay, ada } = await startRoom({}, PLAYGROUND);
    const pat = await visit(`${relay.url}/meta/health`);
    await pat.page.route(/assets\/(run|dialogs)-/, (route) => route.abort());
    await pat.page.goto(link);
    await pat.type('// edited');
    await expect.poll(async () => (await ada.read('main.rs')).text).toContain('// edited');
    await pat.page.getByText('The part of this page that runs code did not load').waitFor();
    await pat.button('Share').click();
    await pat.page.getByRole('alert').getByText('A part of this page did not arrive. Reload').waitFor();
  });
});
