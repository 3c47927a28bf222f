import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import type { Browser, Locator, Page } from 'playwright-core';
import { playground } from '../../support/browser.ts';
import { writeTree } from '../../support/commands.ts';
import { type Answer, answer, type Interface } from './driver.ts';
import { newFolder } from './places.ts';
import { UNTIDY } from './samples.ts';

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
    lacks: /status|read|apply|plan|select|glob|folder|check|clippy|format|input/,
    async start(relay) {
      const page = await newPage(browser);
      const { button, whole } = playground(page);
      const toFront = async (): Promise<void> => {
        await page.goto(relay);
        await drawn(page, '#start');
      };
      const job = async (deed: string): Promise<Answer> => {
        await button(deed).click({ trial: true });
        const { ms, result } = await drawn(page, RUN_STATE, /^(Finished|Paused at|Tests passed)/, button(deed));
        const stdout = (await page.getByRole('log', { name: 'Output' }).allTextContents()).join('');
        const tests = {
          passed: await page.getByRole('list', { name: 'Tests' }).getByRole('img', { name: 'passed' }).count(),
        };
        return { ms, result: { stdout, tests, location: { line: Number(/:(\d+)/.exec(result)?.[1]) } } };
      };
      /** Times a search or Go to file from its text being entered. */
      const find = async (keys: string, text: string, selector: string, pattern: RegExp): Promise<Answer> => {
        await whole();
        await page.keyboard.press(keys);
        await page.getByRole('dialog').getByRole('combobox').fill('');
        const shown = drawn(page, selector, pattern);
        await page.keyboard.insertText(text);
        return shown;
      };
      const open = async (path: string): Promise<Answer> => {
        const name = RegExp(`^${basename(path)}`);
        const { ms } = await find('ControlOrMeta+p', path, 'dialog [role=option][aria-selected=true]', name);
        const opened = await drawn(page, EDITOR, /./, page.getByRole('option', { selected: true }));
        return { ms: ms + opened.ms, result: { firstLine: opened.result } };
      };
      const send = async (box: string, text: string): Promise<Answer> => {
        const field = page.getByRole('textbox', { name: box });
        await field.fill(text);
        return answer(async () => {
          await field.press('Enter');
          return drawn(page, '[aria-label=Activity] > div:last-of-type', RegExp(text.replace('?', '')));
        });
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
            return { firstLine: (await drawn(page, EDITOR, /./)).result };
          });
        },
        open: ({ path }) => open(path),
        async search({ pattern }) {
          const { ms } = await find('ControlOrMeta+Shift+f', pattern, 'dialog [role=status]', /^1 line in 1 file/);
          const found = await page.getByRole('dialog').textContent();
          await page.keyboard.press('Escape');
          return { ms, result: { matches: [{ path: /probe\/\w+\.rs/.exec(found ?? '')?.[0] }] } };
        },
        async diff() {
          const shown = await drawn(page, '.diff-name', /./, button('Changes'));
          await page.keyboard.press('Escape');
          return shown;
        },
        lock: ({ locked }) =>
          drawn(
            page,
            'body',
            locked ? /Locked/ : /^(?!.*Locked)/s,
            button(locked ? 'Lock the room' : 'Unlock the room'),
          ),
        async remove() {
          await button('Remove Guest').click();
          return drawn(page, '[aria-label=People]', /^(?!.*Guest)/s, button('Remove and lock'));
        },
        apply_changes: ({ message }) => send('Message', message),
        ask: ({ text }) => send('Question', text),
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
          if (operation === 'test') return job('Test');
          const [{ path, line }] = breakpoints;
          // The editor has to change for `open` to see that it is done.
          await open(UNTIDY);
          await open(path);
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
