import { createNativeEngine } from '@crabrix/engine/node';
import { expect, onTestFinished, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../../support/browser.ts';
import { hosting } from '../../support/hosts.ts';
import { scratchFolder } from '../../support/processes.ts';
import { describeWith } from '../../support/programs.ts';
import { startRoom } from '../../support/rooms.ts';
import { audit } from '../audit.ts';
import { JOB, runPane } from '../run-pane.ts';

const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2024"\n`;

const WORKSPACE = {
  'Cargo.toml': '[workspace]\nmembers = ["app", "tides"]\nresolver = "3"\n',
  'app/Cargo.toml': manifest('app'),
  'app/src/main.rs': `fn main() {
    println!("Who is there?");
    for line in std::io::stdin().lines() {
        println!("Hello, {}", line.unwrap_or_default());
    }
}
`,
  'app/examples/show.rs':
    'fn main(){println!("{:?} {}",std::env::args().skip(1).collect::<Vec<_>>(),cfg!(debug_assertions));}\n',
  'tides/Cargo.toml': manifest('tides'),
  'tides/src/lib.rs': `pub fn double(n: u8) -> u8 {
    return n + 2;
}

#[test]
fn two() {
    assert_eq!(double(2), 4);
}

#[test]
fn two_and_one() {
    let three = 3;
    assert_eq!(double(three), 6);
}

#[test]
#[ignore]
fn zero() {}
`,
};

describeWith(['chromium', 'bwrap', 'cargo'], 'the page with a participant who has Cargo', (executablePath) => {
  const visit = useChromium(executablePath);

  test('it formats, lints, lists tests to run or debug singly, takes options, and becomes where things run', async () => {
    const { link } = await startRoom({ files: WORKSPACE, entryFile: 'app/src/main.rs' }, PLAYGROUND);
    const engine = await createNativeEngine({ home: scratchFolder() });
    onTestFinished(() => engine.close());
    const cy = await hosting(link, engine, { name: 'Cy' });
    const pat = await visit(link);
    const { page, button } = pat;
    const { state, output, tests } = runPane(pat);
    const ends = (words: string) => expect.poll(state, JOB).toBe(`${words} · on Cy’s device`);

    await button('Use Cy’s Cargo').waitFor();
    expect(await page.getByLabel('Run on').inputValue()).toBe('self');
    await button('Format').click();
    await cy.approve();
    await ends('Formatted 1 file');
    await expect.poll(() => cy.file('app/examples/show.rs').text).toMatch(/^fn main\(\) \{\n {4}println/);
    expect(await page.getByLabel('Run on').inputValue()).toBe(cy.target);
    await button('Clippy').click();
    await ends('Clippy has 1 warning');
    await button('tides/src/lib.rs:2:5').click();
    await expect.poll(runPane(pat).underlined).toEqual(['return n + 2']);

    await button('Test').click();
    await ends('Tests failed');
    expect(await tests()).toEqual(['two_and_one: failed', 'two: passed', 'zero: ignored']);
    await audit(page);
    await button('Debug two_and_one').click();
    await expect.poll(state, JOB).toMatch(/^Paused at lib\.rs:12/);
    await button('Continue').click();
    await ends('two_and_one failed');

    // Only a result of the code as it is now counts as current.
    cy.type('tides/src/lib.rs', cy.file('tides/src/lib.rs').text.indexOf('+ 2'), '* 2 - 2 ');
    await expect.poll(pat.text).toContain('n * 2 - 2 + 2');
    await button('Tests').click();
    await button('Run two_and_one').click();
    await ends('two_and_one passed');
    await button('Run zero').click();
    await ends('zero passed');
    await expect
      .poll(async () => (await tests()).sort())
      .toEqual(['two: passed before the last edit', 'two_and_one: passed', 'zero: passed']);

    await button('Run').click();
    const line = page.getByRole('textbox', { name: 'Input for the program' });
    await expect.poll(output, JOB).toContain('Who is there?');
    await expect.poll(() => line.evaluate((field) => field === document.activeElement)).toBe(true);
    await page.keyboard.type('<b>Ferris\n');
    await expect.poll(output).toBe('Who is there?\n<b>Ferris\nHello, <b>Ferris\n');
    await audit(page);
    await button('End input').click();
    await ends('Finished');

    await button('Options').click();
    await page.getByLabel('Package').selectOption('app');
    await page.getByLabel('Program').selectOption('example show');
    await page.getByLabel('Arguments').fill(`-n "two words" it\\'s ''`);
    await page.getByLabel('Release build').check();
    await audit(page);
    await button('Run').click();
    await ends('Finished');
    expect(await output()).toContain(`["-n", "two words", "it's", ""] false\n`);
    await button('Test').click();
    await ends('No tests ran');
    await page.getByText('There are no tests.').waitFor();
    expect(pat.requests.filter((url) => url.includes('/toolchain/'))).toEqual([]);
  }, 480_000);
});
