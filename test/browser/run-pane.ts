import { createToolchainHandler } from '@crabrix/engine/toolchain';
import { PLAYGROUND, type playground } from '../support/browser.ts';
import { CACHE } from '../support/programs.ts';

export const WITH_ENGINE = { ...PLAYGROUND, toolchain: createToolchainHandler({ home: CACHE }) };
/** The first run may have to fetch and compress the toolchain. */
export const LOADING = { timeout: 240_000 };
export const JOB = { timeout: 60_000 };

export function runPane({ page, editor }: ReturnType<typeof playground>) {
  return {
    state: () => page.getByRole('status', { name: 'Run state' }).textContent(),
    output: () => page.getByRole('log', { name: 'Output' }).textContent(),
    tests: () =>
      page
        .getByRole('list', { name: 'Tests' })
        .getByRole('img')
        .evaluateAll((icons) =>
          icons.map((icon) => `${icon.parentElement!.querySelector('code')!.textContent}: ${icon.ariaLabel}`),
        ),
    underlined: () => page.locator('.squiggle').allTextContents(),
    async replaceCode(source: string) {
      await editor.press('ControlOrMeta+a');
      await page.keyboard.insertText(source);
    },
    approval: page.getByRole('alertdialog'),
  };
}
