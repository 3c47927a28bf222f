import { expect, onTestFinished, test } from 'vitest';
import { runPane } from '../browser/run-pane.ts';
import { folderWith, WorkFolder } from '../folder/pairs.ts';
import { startCommand } from '../folder/terminal.ts';
import { newUser } from '../package/installation.ts';
import { launchChromium, playground } from '../support/browser.ts';
import { crabrix } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { ownServer } from './own-server.ts';

const JOB = { timeout: 90_000 };
const MAIN = 'fn main() {\n    println!("{}", include_str!("word.txt").trim());\n}\n';
const PROJECT = {
  'Cargo.toml': '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n',
  'src/main.rs': MAIN,
  'src/word.txt': 'first\n',
  'notes.md': '',
};

describeWith(
  ['ssh', 'sshd', 'nginx', 'openssl', 'chromium', 'bwrap', 'cargo'],
  'ssh -R behind nginx with TLS',
  (_, sshd, nginx, __, chromium) => {
    test('a browser and a second folder edit and run, and lose nothing when the tunnel dies or moves', {
      timeout: 300_000,
    }, async () => {
      const server = await ownServer(sshd, nginx);
      const trust = { NODE_EXTRA_CA_CERTS: server.certFile };
      const env = { ...(await newUser()), ...trust };
      const [mine, theirs] = [folderWith(PROJECT), new WorkFolder(`${scratchFolder()}/copy`)];
      const pair = startCommand(['pair', mine.path, '--json', '--tunnel', server.command], env);
      const { link, viewLink, reach } = JSON.parse(await pair.firstLine());
      expect([reach, link]).toEqual(['network', expect.stringMatching(/^https:.*\/tools\/crabrix\/r#/)]);
      const join = startCommand(['join', link, theirs.path, '--json'], { ...trust, CRABRIX_HOME: scratchFolder() });
      await join.firstLine();

      const browser = await launchChromium(chromium);
      onTestFinished(() => browser.close());
      const tab = playground(await (await browser.newContext({ ignoreHTTPSErrors: true })).newPage());
      const { page, button } = tab;
      await page.goto(link);
      await page.getByText('notes.md', { exact: true }).first().click();
      await page.getByText('You · notes.md').waitFor();

      const runOn = async (name: string, terminal: typeof pair) => {
        const option = page.getByLabel('Run on').locator('option', { hasText: name });
        await page.getByLabel('Run on').selectOption((await option.getAttribute('value'))!);
        await button('Run').click();
        await terminal.hears('asks to');
        terminal.types('y');
        await expect.poll(runPane(tab).state, JOB).toContain(`Finished · on ${name}`);
        return runPane(tab).output();
      };
      const inStep = async (notes: string, word: string) => {
        const all = async () => [
          await tab.text(),
          ...[mine, theirs].flatMap((each) => [each.read('notes.md'), each.read('src/word.txt')]),
        ];
        await expect.poll(all).toEqual([notes, notes, word, notes, word]);
      };
      /** Kills the tunnel and keeps it away, while the tab and the second folder work on. */
      const outage = async (typed: string, word: string) => {
        const { tunnels } = JSON.parse((await crabrix(['relay', 'status', '--json'], { env })).stdout);
        server.choose();
        process.kill(tunnels[0].pid, 'SIGKILL');
        await button('Use a new link').waitFor();
        await tab.type(typed);
        theirs.write({ 'src/word.txt': word });
      };

      await tab.type('one');
      theirs.write({ 'src/word.txt': 'second\n' });
      await inStep('one', 'second\n');
      expect(await runOn('Host', pair)).toContain('second');
      // From here on, only the seats that are taken get back in.
      pair.types('lock');
      await pair.hears('Locked');
      const people = (await tab.people()).sort();

      await outage(' two', 'third\n');
      server.choose(0);
      await inStep('one two', 'third\n');

      await outage(' three', 'fourth\n');
      server.choose(1);
      await expect.poll(() => pair.output.stdout).toMatch(/"moved":true.*\n/);
      const next = JSON.parse(/.*"moved":true.*/.exec(pair.output.stdout)![0]).link;
      expect(new URL(next).origin).not.toBe(new URL(link).origin);
      await button('Use a new link').click();
      await tab.answer(viewLink);
      await page.getByText('Ask for the new edit link.').waitFor();
      await tab.answer(next);
      join.types(next);
      await expect.poll(() => page.url()).toBe(next);
      await inStep('one two three', 'fourth\n');
      await expect.poll(async () => (await tab.people()).sort()).toEqual(people);
      expect(await runOn('Guest', join)).toContain('fourth');

      pair.types('end');
      await page.getByText('The creator ended the room.').first().waitFor();
      await Promise.all([pair.exit, join.exit]);
    });
  },
);
