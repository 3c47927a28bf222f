import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { PHONE, PLAYGROUND, useChromium } from '../support/browser.ts';
import { agentProcess, BROKEN, fixing, hangs, says, scriptedModel } from '../support/model.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';
import { audit } from './audit.ts';
import { JOB, LOADING, WITH_ENGINE } from './run-pane.ts';

describeWith(['chromium', 'bwrap', 'cargo'], 'the agent in the page', (executablePath) => {
  const visit = useChromium(executablePath);

  test('a person asks it to fix a failing test and types on; it searches, edits, tests and reports', async () => {
    const { ada, link } = await startRoom({ files: BROKEN }, PLAYGROUND);
    const pat = await visit(link);
    const { page } = pat;
    const state = () => page.getByRole('status', { name: 'What agent is doing' }).textContent();
    // The person types after the agent has read the file, and before it edits.
    const model = await scriptedModel(
      ...fixing(async () => {
        await pat.type('// typed meanwhile\n', 'start');
        await expect.poll(async () => (await ada.read('src/lib.rs')).text).toContain('meanwhile\n');
      }),
    );
    await agentProcess(link, model.url, '--allow-run', '--engine', 'native');
    await expect.poll(state).toContain('waiting');

    const message = page.getByRole('textbox', { name: 'Message' });
    await message.pressSequentially('@Ag');
    await page.getByRole('option', { name: '@agent' }).waitFor();
    await audit(page);
    await page.keyboard.press('Enter');
    await page.keyboard.type('fix the failing test');
    expect(await message.inputValue()).toBe('@agent fix the failing test');
    await page.keyboard.press('Enter');

    await expect.poll(async () => (await pat.activity()).join('\n'), JOB).toContain('add subtracted. Now: 1 passed');
    expect(await pat.text()).toBe(`// typed meanwhile\n${BROKEN['src/lib.rs'].replace('a - b', 'a + b')}`);
    expect(model.asked[0]!.last).toBe('Pat has src/lib.rs open.\nPat asks: @agent fix the failing test');
  });

  test('“Ask the agent” sends a selection or an error, and Stop stops it', async () => {
    const files = { 'main.rs': 'fn main() {\n    let count: u8 = "one";\n}\n' };
    const { link } = await startRoom({ files }, WITH_ENGINE);
    const pat = await visit(link);
    const { page, button, editor } = pat;
    await pat.whole();
    await editor.press('ControlOrMeta+Home');
    await page.keyboard.press('ArrowDown');
    await page.keyboard.press('Shift+ArrowDown');
    expect(await button('Ask the agent').count()).toBe(0);

    const model = await scriptedModel(hangs, says('Use a number.'));
    await agentProcess(link, model.url);
    await button('Ask the agent').click();
    await pat.answer('Why?');
    await expect.poll(() => model.asked[0]?.last).toMatch(/@agent Why\?\nmain\.rs:2\n {4}let count: u8 = "one";$/);
    await button('Stop agent').click();
    await expect.poll(async () => (await pat.activity()).join('\n')).toContain('Stopped.');

    await button('Run').click();
    await page.getByRole('log', { name: 'Output' }).getByRole('button', { name: 'Ask the agent' }).click(LOADING);
    await button('Ask').click();
    await expect.poll(async () => (await pat.activity()).join('\n')).toContain('Use a number.');
    expect(model.asked[1]!.last).toMatch(/@agent Fix this\.\nerror\[E0308\].*main\.rs:2/s);
  }, 480_000);

  test('on a 360 px phone, the agent can be asked, followed and stopped', async () => {
    const path = 'src/a_module_with_a_long_name.rs';
    const { link } = await startRoom(
      { files: { [path]: `fn main() {} // ${'long '.repeat(20)}\n`.repeat(14) } },
      PLAYGROUND,
    );
    const model = await scriptedModel(hangs);
    const [pat] = await Promise.all([visit(link, PHONE), agentProcess(link, model.url)]);
    const { page, button, editor } = pat;
    const expectInSight = async (part: Locator) => {
      const { x, y, width, height } = (await part.boundingBox())!;
      expect([x >= 0, x + width <= 360, y >= 0, y + height <= 640]).toEqual([true, true, true, true]);
    };
    await editor.press('ControlOrMeta+a');
    await expectInSight(button('Ask the agent'));
    await button('Ask the agent').tap();
    await expectInSight(button('Ask'));
    await audit(page);
    await button('Ask').tap();
    await expect.poll(() => model.asked).toHaveLength(1);
    await expectInSight(button('Stop agent'));
    await button('Stop agent').tap();
    await expect.poll(async () => (await pat.activity()).join('\n')).toContain('Stopped.');
    const message = page.getByRole('textbox', { name: 'Message' });
    await message.pressSequentially('@');
    await expectInSight(page.getByRole('option', { name: '@agent' }));
    await page.getByRole('option', { name: '@agent' }).tap();
    expect(await message.inputValue()).toBe('@agent ');
  });
});
