import { expect, test } from 'vitest';
import { PHONE, useChromium } from '../../support/browser.ts';
import { describeWith } from '../../support/programs.ts';
import { startRoom, typist } from '../../support/rooms.ts';
import { audit } from '../audit.ts';
import { heldToolchain, JOB, LOADING, runPane } from '../run-pane.ts';

const COUNTING = 'fn main() {\n    let a = 1;\n    let b = 2;\n    let c = 3;\n    println!("{}", a + b + c);\n}\n';

describeWith('chromium', 'what running draws in the editor', (executablePath) => {
  const visit = useChromium(executablePath);

  test('errors, links and breakpoints keep to their text while anyone edits, and errors come as you type', async () => {
    const source = 'fn main() {\n    let a: u8 = "one";\n    let b: u8 = "two";\n}\n';
    const toolchain = heldToolchain();
    const { link } = await startRoom({ files: { 'main.rs': source } }, toolchain.options);
    const pat = await visit(link);
    const ty = await typist(link);
    const { page, button, editor } = pat;
    const { state, output, replaceCode, underlined } = runPane(pat);
    const position = () => page.locator('.status-bar .position').textContent();

    // Before a first run, typing loads nothing.
    await pat.type('\n');
    await button('Run').click({ trial: true });
    expect(pat.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);

    await button('Run').click();
    await toolchain.asked;
    ty.type('main.rs', 0, '// Typed while it compiles.\n');
    await expect.poll(pat.text).toContain('while it compiles');
    toolchain.release();
    await expect.poll(state, LOADING).toBe('Did not compile');
    expect(await underlined()).toEqual(['"one"', '"two"']);
    await button('main.rs:3:17').click();
    await expect.poll(position).toBe('Ln 4, Col 17');
    // The check that follows this edit finds the same, so it does not matter which is read.
    for (const key of ['Shift+End', 'Shift+ArrowLeft', '2']) await page.keyboard.press(key);
    expect(await underlined()).toEqual(['"one"']);

    // No Run from here on: these come from checks, which leave the last job's output and state alone.
    await replaceCode('fn main() {\n    let _a = 1\n    panic!("never run");\n}\n');
    await expect.poll(underlined, JOB).toEqual(['1']);
    expect(await page.locator('.cm-lineNumbers .flagged').allTextContents()).toEqual(['2']);
    await button(/^Problems/).click();
    await page.getByRole('region', { name: 'Problems' }).getByText('expected `;`').waitFor();
    await audit(page);
    await replaceCode('fn main() {\n    if true {\n        let _a = 1;\n}\n\n');
    await expect.poll(underlined, JOB).toEqual(['}']);
    await replaceCode(COUNTING);
    await page.getByText('Errors and warnings appear here as you type.').waitFor(JOB);
    await button('Output').click();
    expect(await state()).toBe('Did not compile');
    expect(await output()).toContain('"one"');

    const dots = () =>
      page.locator('.breakpoint').evaluateAll((all) =>
        all.map((dot) => {
          const { top } = dot.getBoundingClientRect();
          const lines = [...document.querySelectorAll('.cm-line')];
          return lines.find((line) => Math.abs(line.getBoundingClientRect().top - top) < 3)?.textContent?.trim();
        }),
      );
    for (const line of ['2', '3', '4']) await page.locator('.cm-lineNumbers').getByText(line, { exact: true }).click();
    await editor.press('ControlOrMeta+Home');
    for (const key of ['ArrowDown', 'ArrowDown', 'Home', 'Shift+End']) await page.keyboard.press(key);
    await pat.paste('let b = 20;');
    for (const key of ['ArrowDown', 'End', 'Home', 'Enter']) await page.keyboard.press(key);
    await editor.press('ControlOrMeta+Home');
    for (const key of ['ArrowDown', 'End']) await page.keyboard.press(key);
    await page.keyboard.press('ControlOrMeta+Shift+k');
    await editor.press('ControlOrMeta+Home');
    await pat.paste('#[allow(non_upper_case_globals)] const a: u8 = 1;\n');
    await expect.poll(dots).toEqual(['let c = 3;']);
    await page.getByText('let c = 3;').click();
    for (const key of ['Alt+ArrowUp', 'Alt+ArrowDown']) {
      await page.keyboard.press(key);
      await expect.poll(dots).toEqual(['let c = 3;']);
    }
    await button('Debug').click();
    await expect.poll(state, JOB).toBe('Paused at main.rs:5');
    expect(await page.locator('.paused').textContent()).toBe('    let c = 3;');
    await button('Continue').click();
    await expect.poll(state, JOB).toBe('Finished');
    expect(await output()).toBe('24\n');
  }, 480_000);

  test('on a phone a double tap runs once, a debug run shows its result, a prompt takes a line, and an error reads whole', async () => {
    const toolchain = heldToolchain();
    const { link } = await startRoom({ files: { 'main.rs': COUNTING } }, toolchain.options);
    const pat = await visit(link, PHONE);
    const { page, button } = pat;
    const { state, output, replaceCode } = runPane(pat);
    const pane = (name: string) => page.getByRole('navigation', { name: 'Panes' }).getByText(name).tap();

    await button('Run').tap({ trial: true });
    const { x, y, width, height } = (await button('Run').boundingBox())!;
    // The taps carry their own times, so a busy machine cannot part them.
    const cdp = await page.context().newCDPSession(page);
    const timestamp = Date.now() / 1000;
    for (const shown of ['Run', 'Stop']) {
      await button(shown).waitFor();
      for (const type of ['mousePressed', 'mouseReleased'] as const) {
        const at = { x: x + width / 2, y: y + height / 2 };
        await cdp.send('Input.dispatchMouseEvent', { type, ...at, button: 'left', clickCount: 1, timestamp });
      }
    }
    toolchain.release();
    await expect.poll(state, LOADING).toMatch(/Finished|Stopped/);
    expect(await state()).toBe('Finished');

    await button('Debug').tap();
    await expect.poll(state, JOB).toBe('Paused at main.rs:2');
    await button('Continue').tap();
    await page.getByRole('log', { name: 'Output' }).getByText('6').waitFor(JOB);
    await expect.poll(state, JOB).toBe('Finished');

    await pane('Code');
    await replaceCode('fn main() { eprint!("Name: "); for line in std::io::stdin().lines() { println!("{line:?}") } }');
    await button('Run').tap();
    await expect.poll(output, JOB).toBe('Name: ');
    await page.getByRole('textbox', { name: 'Input for the program' }).fill('Zoë');
    await page.keyboard.press('Enter');
    await expect.poll(output, JOB).toBe('Name: Zoë\nOk("Zoë")\n');
    await button('End input').tap();
    await expect.poll(state, JOB).toBe('Finished');

    await pane('Code');
    await replaceCode('fn main() {\n    let _total = [1.5].iter().sum::<String>()\n}\n');
    await button('Run').tap();
    await expect.poll(state, JOB).toBe('Did not compile');
    const overflow = (element: Element) => element.scrollWidth - element.clientWidth;
    expect(await page.locator('.console .headline').last().evaluate(overflow)).toBe(0);
    await audit(page);
    await pane('Code');
    await page.locator('.cm-lineNumbers .flagged').first().waitFor();
  }, 480_000);
});
