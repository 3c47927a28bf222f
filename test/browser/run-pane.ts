import { EventEmitter, once } from 'node:events';
import { createToolchainHandler } from '@crabrix/engine/toolchain';
import { PLAYGROUND, type playground } from '../support/browser.ts';
import { CACHE } from '../support/programs.ts';

export const WITH_ENGINE = { ...PLAYGROUND, toolchain: createToolchainHandler({ home: CACHE }) };
/** The first run may have to fetch and compress the toolchain. */
export const LOADING = { timeout: 240_000 };
export const JOB = { timeout: 60_000 };

/** Relay options under which the toolchain waits for `release`, so that a first job cannot end before then. */
export function heldToolchain() {
  const events = new EventEmitter();
  const released = once(events, 'release');
  const toolchain: typeof WITH_ENGINE.toolchain = async (...call) => {
    events.emit('asked');
    await released;
    return WITH_ENGINE.toolchain(...call);
  };
  return { options: { ...PLAYGROUND, toolchain }, asked: once(events, 'asked'), release: () => events.emit('release') };
}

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
