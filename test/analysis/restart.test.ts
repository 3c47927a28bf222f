import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { startCommand } from '../folder/terminal.ts';
import { writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRelay } from '../support/rooms.ts';
import { enter } from './editor.ts';
import { INDEXING } from './project.ts';

const LIB = 'src/lib.rs';
const manifest = (name: string) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;

/** A standard library with nothing to index, so that each start is quick. */
const LIBRARY = {
  'Cargo.toml': '[workspace]\nmembers = ["core"]\nresolver = "2"\n',
  'Cargo.lock': 'version = 4\n\n[[package]]\nname = "core"\nversion = "0.1.0"\n',
  'core/Cargo.toml': manifest('core'),
  'core/src/lib.rs': '',
};

/** The rust-analyzer below a process. */
function analyzerOf(ancestor: number): number | undefined {
  const rows = execFileSync('ps', ['-eo', 'pid=,ppid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/));
  const below = (parent: string): string[][] =>
    rows.filter((row) => row[1] === parent).flatMap((row) => [row, ...below(row[0]!)]);
  const found = below(String(ancestor)).find((row) => row.length === 3 && row[2]!.endsWith('/rust-analyzer'));
  return found && Number(found[0]);
}

async function lend(more: Record<string, string> = {}) {
  const relay = await startRelay();
  const folder = writeTree(scratchFolder(), {
    'Cargo.toml': `${manifest('demo')}[features]\ndefault = []\nextra = []\n`,
    [LIB]: 'fn thing() {}\n#[cfg(feature = "extra")]\nfn thing_too() {}\nfn user() { thi }\n',
    ...more,
  });
  const env = { RUST_SRC_PATH: writeTree(scratchFolder(), LIBRARY), CRABRIX_HOME: scratchFolder() };
  // Under root, the sandbox reads it as another user.
  chmodSync(env.RUST_SRC_PATH, 0o755);
  const pair = startCommand(['pair', folder, '--relay', relay.url, '--analyze', '--no-run'], env);
  const ann = await enter(await pair.firstLine(), 'Ann');
  const status = () => ann.runtime.controller.analysts[0];
  const offered = async () => (await ann.ask('completions', LIB, '{ thi')).items.map(({ label }) => label).sort();
  const offers = (...labels: string[]) =>
    vi.waitFor(async () => expect(await offered()).toEqual(labels), { timeout: 120_000, interval: 200 });
  await offers('thing()');
  return { pair, ann, status, offers, pid: () => analyzerOf(pair.child.pid!) };
}

describeWith(['rust-analyzer', 'bwrap', 'cargo'], 'a lent rust-analyzer', () => {
  test('works on through a broken manifest, and starts again only for one that differs', INDEXING, async () => {
    const { ann, status, offers, pid } = await lend();
    const first = pid();
    expect(first).toBeDefined();
    const { id, text } = ann.file('Cargo.toml');
    const complaint = /The last good manifests stay in use\. Cargo\.toml:8: /;
    ann.room.live.type(id, text.length, 0, 'oops!');
    await expect.poll(() => status()?.remark ?? '').toMatch(complaint);
    await offers('thing()');

    ann.room.live.type(id, text.length, 'oops!'.length, '');
    await expect.poll(() => status()?.remark ?? '').not.toMatch(complaint);
    await offers('thing()');
    expect(pid()).toBe(first);

    ann.typeAfter('Cargo.toml', 'default = [', '"extra"');
    await offers('thing()', 'thing_too()');

    await ann.commit({ edits: [], moves: [], created: [{ path: 'build.rs', text: 'fn main() { panic!() }' }] });
    await expect.poll(() => status()?.remark ?? '', { timeout: 120_000 }).toMatch(/build scripts.*Run or Test/);
  });

  test("follows a change to a build script's input", INDEXING, async () => {
    const { ann, offers } = await lend({
      'build.rs': 'fn main() { print!("cargo:rustc-cfg={}", std::fs::read_to_string("mode.txt").unwrap()) }',
      'mode.txt': 'on\n',
    });
    ann.typeAfter(LIB, 'fn thing() {}', '\n#[cfg(on)]\nfn thing_on() {}\n#[cfg(only)]\nfn thing_only() {}');
    await offers('thing()', 'thing_on()');
    ann.typeAfter('mode.txt', 'on', 'ly');
    await offers('thing()', 'thing_only()');
  });

  test('comes back after a death, and after three in a row once its owner asks', INDEXING, async () => {
    const { pair, ann, status, offers, pid } = await lend();
    let dead: number | undefined;
    const kill = async () => {
      dead = await vi.waitUntil(() => [pid()].find((each) => each !== dead), INDEXING);
      process.kill(dead!, 'SIGKILL');
    };
    await kill();
    ann.typeAfter(LIB, 'fn thing', '_new');
    await offers('thing_new()');

    for (let deaths = 0; deaths < 3; deaths++) await kill();
    await pair.hears('keeps crashing on this project. Type analyze to start it again.');
    await expect.poll(() => status()?.state).toBe('failed');
    await expect(ann.ask('hover', LIB, 'fn thi')).rejects.toThrow('keeps crashing');
    pair.types('analyze');
    await offers('thing_new()');
  });
});
