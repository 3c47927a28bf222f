import puppeteer, { type KeyInput } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { describeWith } from '../../support/programs.ts';
import { joined, startRelay } from '../../support/rooms.ts';
import { JOB, LOADING, WITH_ENGINE } from '../run-pane.ts';

/** With these Firefox asks nothing of any other machine. It looks up no names, and the relay is an address. */
const QUIET = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.update.auto': false,
  'app.normandy.enabled': false,
  'extensions.update.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'toolkit.telemetry.enabled': false,
};

// Playwright needs a Firefox of its own build or newer than Debian's, so Puppeteer drives this one, over WebDriver BiDi.
describeWith('firefox-esr', 'the page in Firefox', (executablePath) => {
  test('a person makes a room, edits it with another, runs, tests, debugs, sees errors and stops', async () => {
    const relay = await startRelay(WITH_ENGINE);
    const browser = await puppeteer.launch({
      browser: 'firefox',
      executablePath,
      extraPrefsFirefox: QUIET,
      defaultViewport: { width: 1280, height: 720 },
      timeout: JOB.timeout,
    });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    const faults: unknown[] = [];
    page.on('pageerror', (error) => faults.push(error));
    page.setDefaultTimeout(JOB.timeout);
    const texts = (selector: string) => page.$$eval(selector, (all) => all.map((each) => each.textContent).join('\n'));
    const state = () => texts('[aria-label="Run state"]');
    const output = () => texts('[role=log][aria-label=Output]');
    const click = (selector: string) => page.locator(selector).click();
    const control = async (key: KeyInput) => {
      await page.keyboard.down('Control');
      await page.keyboard.press(key);
      await page.keyboard.up('Control');
    };

    await page.goto(relay.url);
    await click('button::-p-text(Checkout)');
    await click('.cm-content');
    await control('End');
    await page.keyboard.type('// From Firefox');
    const bo = await joined(await page.evaluate(() => location.href));
    await expect.poll(async () => (await bo.snapshot()).document.files['src/main.rs']).toContain('// From Firefox');
    const changes = [{ path: 'src/main.rs', edits: [{ oldText: 'Ferris', newText: 'Corro' }] }];
    await bo.apply({ expectedRevision: (await bo.status()).revision, changes });
    await expect.poll(() => texts('.cm-line')).toContain('Corro');

    await click('button[aria-label=Run]');
    await expect.poll(state, LOADING).toBe('Finished');
    expect(await output()).toMatch(/^Receipt for Corro\n.*Total: \$19\.48\n$/s);
    await click('button[aria-label=Test]');
    await expect.poll(state, JOB).toBe('Tests passed');
    expect(await texts('.test-summary')).toBe('2 passed');

    await click('button[aria-label="src/cart.rs"]');
    await click('.cm-lineNumbers .cm-gutterElement::-p-text(12)');
    await click('button[aria-label=Debug]');
    await expect.poll(state, JOB).toBe('Paused at cart.rs:12');
    expect(await texts('[aria-label=Locals]')).toContain('Seaweed crisps');
    await click('button[aria-label=Stop]');
    await expect.poll(state).toBe('Stopped');

    await click('.cm-content');
    await control('End');
    await page.keyboard.type('const N: u8 = true;');
    await expect.poll(() => texts('.squiggle.problem'), JOB).toBe('true');
    expect(faults).toEqual([]);
  }, 480_000);
});
