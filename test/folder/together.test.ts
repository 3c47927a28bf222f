import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PLAYGROUND, useChromium } from '../support/browser.ts';
import { run, succeed } from '../support/commands.ts';
import { mcpClient, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay } from '../support/rooms.ts';
import { CRATE, folderWith, textIn, WorkFolder } from './pairs.ts';
import { startCommand } from './terminal.ts';

/** Any formatted repository will do in place of the small one, with the crate root that everyone is to edit. */
const { TOGETHER_REPOSITORY, TOGETHER_FILE: FILE = 'src/lib.rs' } = process.env;
const ITEMS = Array.from({ length: 20 }, (_, n) => `pub fn item_${n}() {}\n`).join('\n');

describeWith(['chromium', 'vim', 'cargo'], 'two checkouts, a page and an MCP client', (chromium, vim, cargo) => {
  const visit = useChromium(chromium);

  test('edit one file at once, with Vim, sed, cargo fmt and git switch, and end equal', {
    timeout: 180_000,
  }, async () => {
    const origin = TOGETHER_REPOSITORY ?? folderWith({ ...CRATE, [FILE]: ITEMS }).commitAll().path;
    const [left, right] = [new WorkFolder(), new WorkFolder()];
    for (const folder of [left, right]) folder.git('clone', '-q', origin, '.');
    const start = left.git('rev-parse', 'HEAD').trim();
    const lines = left.read(FILE)!.split('\n');
    right.git('switch', '-qc', 'feature');
    right.write({ 'FEATURE.md': 'by git\n', [FILE]: lines.toSpliced(2, 0, '// by git').join('\n') });
    right.commitAll().git('checkout', '-q', start);

    const relay = await startRelay(PLAYGROUND);
    const env = { CRABRIX_HOME: scratchFolder(), CRABRIX_RELAY: relay.url };
    const pair = startCommand(['pair', left.path, '--no-run', '--entry', FILE], env);
    const link = await pair.firstLine();
    const joining = startCommand(['join', link, right.path, '--no-run', '--json'], env);
    const [pat, agent, reader] = await Promise.all([
      visit(link),
      mcpClient([], { env }),
      joined(link),
      joining.firstLine(),
    ]);
    await agent.call('connect', { link });
    await pat.editor.waitFor();

    // Git refuses to switch over changes, so this comes first. The others do not wait for it to arrive.
    await succeed('git', ['switch', '-q', 'feature'], { cwd: right.path });
    const anchor = lines.findLast(
      (line) => /^\S/.test(line) && lines.filter((other) => other.includes(line)).length === 1,
    )!;
    const byAgent = async () => {
      const { revision } = await agent.call('status');
      const changes = [{ path: FILE, edits: [{ oldText: anchor, newText: `// by agent\n${anchor}` }] }];
      expect(await agent.call('apply_changes', { expectedRevision: revision, merge: true, changes })).toMatchObject({
        changed: true,
      });
    };
    // Without its name, Vim does not stop to ask when the file has changed since it was read.
    const inVim = [
      '-u',
      'NONE',
      '-N',
      '-es',
      '-V1',
      '-i',
      'NONE',
      '-c',
      "10put ='// by vim'",
      '-c',
      '0file',
      '-c',
      `w! ${FILE}`,
      '-c',
      'q!',
      FILE,
    ];
    // Vim refuses to write when the file is replaced at that very moment, and its person then saves again.
    const byVim = async () => {
      const { status, stderr } = await run(vim, inVim, { cwd: left.path });
      if (stderr.includes('E949')) return byVim();
      expect(status, stderr).toBe(0);
    };
    await Promise.all([
      pat.type('// by page\n', 'start'),
      byAgent(),
      byVim(),
      succeed('sed', ['-i', '$a pub  fn  by_sed( ){ }', FILE], { cwd: right.path }),
    ]);
    // Half of the page's comment is not Rust.
    for (const words of ['by_sed', '// by page\n']) await expect.poll(() => left.read(FILE)).toContain(words);
    await succeed(cargo, ['fmt'], { cwd: join(left.path, FILE, '../..') });

    const changes = (folder: WorkFolder) =>
      folder
        .git('diff', '-U0', start, '--', '*.rs', '*.toml')
        .split('\n')
        .filter((line) => /^[+-](?![+-]{2})/.test(line))
        .sort();
    const expected = ['+// by agent', '+// by git', '+// by page', '+// by vim', '+pub fn by_sed() {}'];
    await expect.poll(() => [left, right].map(changes)).toEqual([expected, expected]);
    const status = () => left.git('--no-optional-locks', 'status', '--porcelain').match(/^(?!.*Cargo\.lock).+/gm);
    await expect.poll(status).toEqual([` M ${FILE}`, '?? FEATURE.md']);
    const text = left.read(FILE)!;
    await expect.poll(async () => [right.read(FILE), await textIn(reader, FILE)]).toEqual([text, text]);
    expect((await agent.call('read_file', { path: FILE, lineCount: 40 })).text).toBe(text.match(/(.*\n){1,40}/)![0]);
    await expect.poll(async () => (await pat.text()).slice(0, 200)).toBe(text.slice(0, 200));

    const manifest = { path: 'Cargo.toml', text: `${left.read('Cargo.toml')}# by agent\n` };
    const { revision } = await agent.call('status');
    await agent.call('apply_changes', { expectedRevision: revision, merge: true, changes: [manifest] });
    for (const name of ['Host', 'Guest']) {
      await pat.page
        .getByRole('list', { name: `Held from ${name}'s folder` })
        .getByText('it is a manifest')
        .waitFor();
    }
  });
});
