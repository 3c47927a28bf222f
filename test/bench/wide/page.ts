import { readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import type { Browser, Locator, Page } from 'playwright-core';
import { playground } from '../../support/browser.ts';
import { writeTree } from '../../support/commands.ts';
import { type Answer, answer, type Interface } from './driver.ts';
import { newFolder } from './places.ts';

const EDITOR = '.cm-line';
const RUN_STATE = '[aria-label="Run state"]';

/**
 * The time from a click, if there is one, to the frame in which the element's text has changed and matches. It is
 * taken in the page, since Playwright's own waits look only now and then.
 */
async function drawn(page: Page, selector: string, pattern = /^/, clicked?: Locator): Promise<Answer> {
  return page.evaluate(
    async ([selector, pattern, clicked]) => {
      const start = performance.now();
      let before = clicked && document.querySelector(selector)?.textContent;
      (clicked as HTMLElement | undefined)?.click();
      while (performance.now() - start < 120_000) {
        await new Promise(requestAnimationFrame);
        const result = document.querySelector(selector)?.textContent;
        if (result !== before && typeof result === 'string' && pattern.test(result)) {
          return { ms: performance.now() - start, result };
        }
        before = result;
      }
      throw new Error(`${selector} shows ${before}, not ${pattern}.`);
    },
    [selector, pattern, await clicked?.elementHandle()] as const,
  );
}

/** In a fresh profile, with nothing cached. */
export async function newPage(browser: Browser): Promise<Page> {
  const context = await browser.newContext();
  await context.addInitScript(() => localStorage.setItem('crabrix.name', 'Pat'));
  return context.newPage();
}

/** What a person does in the page in place of each tool. It draws a frame at a time, so 16 ms is its floor. */
export function inPage(browser: Browser): Interface {
  return {
    lacks: /status|read|apply|plan|select|check/,
    async start(relay) {
      const page = await newPage(browser);
      const { button } = playground(page);
      const toFront = async (): Promise<void> => {
        await page.goto(relay);
        await drawn(page, '#start');
      };
      const job = async (deed: string): Promise<Answer> => {
        await button(deed).click({ trial: true });
        const { ms, result } = await drawn(page, RUN_STATE, /^(Finished|Paused at)/, button(deed));
        const stdout = await page.getByRole('log', { name: 'Output' }).textContent();
        return { ms, result: { stdout, location: { line: Number(/:(\d+)/.exec(result)?.[1]) } } };
      };
      const calls: Record<string, (input: any) => Promise<Answer>> = {
        async create({ files }) {
          await toFront();
          const folder = writeTree(newFolder(), files);
          const [chooser] = await Promise.all([page.waitForEvent('filechooser'), button('Choose a folder').click()]);
          return answer(async () => {
            await chooser.setFiles(folder);
            await button('Start room').click();
            await drawn(page, EDITOR);
            return { link: page.url() };
          });
        },
        async connect({ link }) {
          await page.goto('about:blank');
          return answer(async () => {
            await page.goto(link, { waitUntil: 'commit' });
            return { firstLine: (await drawn(page, EDITOR)).result };
          });
        },
        async handoff() {
          const { ms } = await drawn(page, 'dialog', /./, button('Share'));
          const link = await page.getByRole('dialog').getByRole('textbox').inputValue();
          await page.keyboard.press('Escape');
          return { ms, result: { link } };
        },
        async snapshot() {
          await button('Room menu').click();
          const item = await page.getByRole('menu').getByText('Download', { exact: true }).elementHandle();
          const { ms, result } = await answer(async () => {
            const [download] = await Promise.all([page.waitForEvent('download'), item!.dispatchEvent('click')]);
            return download.path();
          });
          const entries = Object.entries(unzipSync(readFileSync(result)));
          const files = entries.map(([path, bytes]) => [path.replace(/^[^/]*\//, ''), strFromU8(bytes)]);
          return { ms, result: { document: { files: Object.fromEntries(files) } } };
        },
        async runtime_start({ operation, breakpoints }) {
          if (operation === 'run') return job('Run');
          const [{ path, line }] = breakpoints;
          await button(path).click();
          await page.getByRole('textbox', { name: 'Code', exact: true }).press('ControlOrMeta+Home');
          for (let at = 1; at < line; at++) await page.keyboard.press('ArrowDown');
          await page.keyboard.press('F9');
          return job('Debug');
        },
        runtime_control: () => job('Step over'),
      };
      await toFront();
      return { call: (tool, input) => calls[tool]!(input), close: () => page.context().close() };
    },
  };
}
