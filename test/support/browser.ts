import { join } from 'node:path';
import { type Browser, type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { ROOT } from './processes.ts';

/** Relay options that serve the built page. */
export const PLAYGROUND = { playground: join(ROOT, 'dist', 'web') };

export const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };

export const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
];

export function launchChromium(executablePath: string, args: string[] = []) {
  // A scroll by a key then happens with the key, and not over the next frames.
  return chromium.launch({ executablePath, args: [...QUIET, '--disable-smooth-scrolling', ...args] });
}

/**
 * One Chromium for a `describeWith('chromium', …)` suite. It gives `visit`, which opens an address in a fresh profile.
 * A test fails if one of its pages throws, breaks the Content-Security-Policy or asks another origin for anything.
 */
export function useChromium(executablePath: string, args: string[] = []) {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium(executablePath, args);
  });
  afterAll(() => browser?.close());

  return async function visit(
    url: string,
    { name = 'Pat', ...options }: BrowserContextOptions & { name?: string } = {},
  ) {
    const { origin } = new URL(url);
    const storageState = { cookies: [], origins: [{ origin, localStorage: [{ name: 'crabrix.name', value: name }] }] };
    const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, storageState, ...options });
    context.setDefaultTimeout(60_000);
    const faults: string[] = [];
    const requests: string[] = [];
    context.on('weberror', (error) => faults.push(String(error.error().stack)));
    await context.exposeFunction('reportViolation', (directive: string) => faults.push(directive));
    await context.addInitScript(() =>
      addEventListener('securitypolicyviolation', ({ effectiveDirective, sourceFile, blockedURI }) => {
        // Chromium itself tries an inline style when typing replaces highlighted text. No script is behind that one.
        if (sourceFile || effectiveDirective !== 'style-src-attr')
          (window as any).reportViolation(`${effectiveDirective} ${blockedURI}`);
      }),
    );
    context.on('request', (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect([...faults, ...requests.filter((address) => new URL(address).origin !== origin)]).toEqual([]);
    });
    const page = await context.newPage();
    await page.goto(url);
    return { ...playground(page), requests };
  };
}

/** The page as a person finds things on it: by role and name. */
export function playground(page: Page) {
  const editor = page.getByRole('textbox', { name: 'Code', exact: true });
  const button = (name: string | RegExp) => page.getByRole('button', { name, exact: true });
  return {
    page,
    editor,
    button,
    /** The lines that the editor has drawn, which is all of a short file. */
    text: async () => (await editor.locator('.cm-line').allTextContents()).join('\n'),
    saveState: () => page.getByRole('status', { name: 'Save state' }).textContent(),
    people: () => page.getByRole('list', { name: 'People' }).locator('strong').allTextContents(),
    /** Puts the cursor at the start or the end of the open file, and types. */
    async type(text: string, at: 'start' | 'end' = 'end') {
      await editor.press(at === 'end' ? 'ControlOrMeta+End' : 'ControlOrMeta+Home');
      await page.keyboard.type(text);
    },
    paste: (text: string) =>
      editor.evaluate((element, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData('text/plain', text);
        element.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      }, text),
    /** Drops files or folders of this machine on a point of the page. */
    async drop(files: string[], x = 640, y = 400) {
      const cdp = await page.context().newCDPSession(page);
      const data = { items: [], files, dragOperationsMask: 1 };
      for (const type of ['dragEnter', 'dragOver', 'drop'] as const) {
        await cdp.send('Input.dispatchDragEvent', { type, x, y, data });
      }
    },
    /** Waits until the parts that load after the editor are there. */
    whole: () => page.locator('.room[data-whole] [aria-label=Run]:enabled').waitFor({ state: 'attached' }),
    /** Gives a reader of every text that `selector` matches from now on, since a poll can miss what is only passing. */
    async watch(selector: string) {
      const seen = await page.evaluateHandle((selector) => {
        const texts = new Set<string | null>();
        new MutationObserver(() => {
          for (const { textContent } of document.querySelectorAll(selector)) texts.add(textContent);
        }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
        return texts;
      }, selector);
      return () => seen.evaluate((texts) => [...texts]);
    },
    /** The lines of the activity list. */
    activity: () => page.getByRole('log', { name: 'Activity' }).locator('> div').allTextContents(),
    /** Chooses from the room's menu, or from that of a file or of a folder (with its final slash). */
    async menu(item: string, path?: string) {
      await button(path ? `Actions for ${path}` : 'Room menu').click();
      await page.getByRole('menu').getByText(item, { exact: true }).click();
    },
    /** Fills the open dialog's field and submits it. */
    async answer(value: string) {
      await page.getByRole('dialog').getByRole('textbox').fill(value);
      await page.keyboard.press('Enter');
    },
  };
}
