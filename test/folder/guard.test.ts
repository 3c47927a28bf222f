import { lstatSync, mkdirSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileAt } from '@crabrix/project';
import { DEFAULT_LIMITS } from '@crabrix/protocol';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LiveDisk } from '../../packages/folder/src/disk/live-disk.ts';
import { LiveTree } from '../../packages/folder/src/disk/tree/live-tree.ts';
import { Guard } from '../../packages/folder/src/guard/guard.ts';
import { Sharing } from '../../packages/folder/src/read/sharing.ts';
import { Replica } from '../../packages/project/src/document/replica.fixture.ts';
import { writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { awaitNextTick, setClock, spyOnFs, stopFileClock } from './file-clock.ts';
import { MANIFEST } from './pairs.ts';

const HOUR = 3_600_000;

const manifest = (name: string, rest = '') => MANIFEST.replace('demo', name) + rest;
const manifests = (name: string, other: string) =>
  [
    '',
    '[lib]\nproc-macro = true\n',
    `[build-dependencies]\n${other} = { path = "../${other}" }\n`,
    `[build-dependencies]\n${other} = { path = "../link" }\n`,
    `[dependencies]\n${other} = { path = "../${other}" }\n`,
    'build = "src/x.rs"\n',
    'default-run = "tool"\n',
    `half = "../${other}"\ntyped =\n`,
  ].map((rest) => manifest(name, rest));
const SOURCE = [
  '',
  'mod x;',
  'mod y;',
  '#[path = "../link/src/y.rs"] mod z;',
  'include_str!("../a.md");',
  'include!(X);',
];
const PROSE = ['', '@a.md', '@b.md', '@../b.md', '@link/c.md', '@private/more.md'];

/** What each path may hold. The first is what it begins with, if it begins at all. */
const TEXTS: Record<string, string[]> = {
  'Cargo.toml': ['[workspace]\nmembers = ["?"]\n', '[workspace]\nmembers = ["a"]\n', '[workspace', manifest('top')],
  'a/Cargo.toml': manifests('a', 'b'),
  'b/Cargo.toml': manifests('b', 'a'),
  '.cargo/config.toml': ['', 'paths = ["a"]', 'paths = ["link"]'],
  ...Object.fromEntries(
    ['build.rs', 'x.rs', 'y/mod.rs', 'src/lib.rs', 'src/x.rs', 'src/y.rs', 'src/bin/tool.rs'].flatMap((name) =>
      ['a', 'b'].map((folder) => [`${folder}/${name}`, SOURCE]),
    ),
  ),
  ...Object.fromEntries(
    ['AGENTS.md', 'a.md', 'b.md', 'a/c.md', 'b/c.md', 'private/AGENTS.md', 'private/more.md'].map((path) => [
      path,
      PROSE,
    ]),
  ),
};
const PATHS = Object.keys(TEXTS);
const START = {
  ...Object.fromEntries(PATHS.filter((path) => /Cargo|lib/.test(path)).map((path) => [path, TEXTS[path]![0]!])),
  '.gitignore': '/private\n',
  'AGENTS.md': '@a.md @link/c.md',
  'a/build.rs': 'mod x;\n#[path = "../link/src/y.rs"] mod z;',
};

const path = fc.constantFrom(...PATHS, ...PATHS.filter((path) => /Cargo|build|AGENTS/.test(path)));
const side = fc.constantFrom('disk', 'room', 'both');
const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('write'), side, path, choice: fc.nat(23) }) },
  fc.record({ kind: fc.constant('remove'), side, path }),
  fc.record({ kind: fc.constant('move'), side, path, to: path }),
  fc.record({
    kind: fc.constant('link'),
    path: fc.constantFrom('link', 'link', 'AGENTS.md', 'x.json', '.claude'),
    to: fc.constantFrom('a', 'b', 'a.md', 'b.md', 'private', 'link'),
  }),
);
type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

/** A guard that hears of the disk only what it is told. */
async function guardOf(root: string, reached = new Set<string>()) {
  const disk = new LiveDisk(
    new Sharing(root, {}),
    { bases: new Map(), ignored: new Set(), hasBasesIn: () => false },
    DEFAULT_LIMITS,
    () => {},
  );
  disk.scanner.close();
  const tree = await LiveTree.open(root, disk.scanner, DEFAULT_LIMITS);
  await disk.look([]);
  return { disk, tree, reached, guard: new Guard(tree, reached) };
}

/** Gives the paths that came, went or were replaced. A file that is written in place is not among them. */
function onDisk(root: string, step: Step): string[] {
  const at = join(root, step.path);
  const isFile = (location: string) => !!lstatSync(location, { throwIfNoEntry: false })?.isFile();
  if (step.kind === 'move') {
    if (!isFile(at)) return [];
    mkdirSync(dirname(join(root, step.to)), { recursive: true });
    renameSync(at, join(root, step.to));
    return [step.path, step.to];
  }
  const isInPlace = step.kind === 'write' && isFile(at);
  if (!isInPlace) rmSync(at, { force: true });
  if (step.kind === 'link') symlinkSync(step.to, at);
  if (step.kind === 'write') writeTree(root, { [step.path]: textOf(step) });
  return isInPlace ? [] : [step.path];
}

const textOf = ({ path, choice }: { path: string; choice: number }) => TEXTS[path]![choice % TEXTS[path]!.length]!;

function inRoom(room: Replica, step: Step): void {
  const has = (path: string) => !!fileAt(room.view(), path);
  if (step.kind === 'write') room.change([{ path: step.path, text: textOf(step) }]);
  else if (step.kind === 'remove' && has(step.path)) room.change([{ path: step.path, text: null }]);
  else if (step.kind === 'move' && has(step.path) && !has(step.to))
    room.operate([{ kind: 'move', file: { path: step.path }, path: step.to }]);
}

test.for(['long after each change', 'in the tick of each change'])(
  'a guard that has followed any changes judges as a resumed one does, %s',
  async (when) => {
    vi.stubEnv('HOME', scratchFolder());
    onTestFinished(() => void vi.unstubAllEnvs());
    const isLate = when.startsWith('long');
    if (isLate) setClock(Date.now() + HOUR);
    else stopFileClock();
    const verdicts = new Set<string>();
    const follows = async (steps: Step[]) => {
      const root = realpathSync(scratchFolder());
      writeTree(root, START);
      const room = Replica.of(START);
      const { disk, tree, reached, guard } = await guardOf(root);
      guard.judge(room.view());
      for (const step of steps) {
        if (isLate) awaitNextTick();
        const side = 'side' in step ? step.side : 'disk';
        if (side !== 'disk') inRoom(room, step);
        const renamed = side === 'room' ? [] : onDisk(root, step);
        // The system tells of a name in a folder that is watched. Only a rescan finds the others.
        for (const path of renamed) disk.scanner.suspect([path.split('/')[0]!, path]);
        if (renamed.length > 0) await disk.look([]);
        if (renamed.some((path) => /^(private|\.claude)/.test(path))) await tree.rescan(() => undefined);
        const fresh = PATHS.map((await guardOf(root, new Set(reached))).guard.judge(room.view()));
        expect(PATHS.map(guard.judge(room.view()))).toEqual(fresh);
        verdicts.add(JSON.stringify(fresh.map((danger) => danger?.reason)));
      }
    };
    const throughLink: Step[] = [
      { kind: 'link', path: '.claude', to: 'b' },
      { kind: 'write', side: 'disk', path: 'b/c.md', choice: 3 },
    ];
    await follows(throughLink);
    const numRuns = Number(process.env.GUARD_RUNS ?? 8);
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 25, maxLength: 25 }), follows), {
      seed: 7,
      numRuns,
      endOnFailure: true,
    });
    expect(verdicts.size).toBeGreaterThan(30);
  },
);

test('the guard reads no file again for a rename, and only the file itself for an edit within reach', async () => {
  const root = realpathSync(scratchFolder());
  const files = { ...START, 'a/x.rs': '', 'b/src/x.rs': '' };
  writeTree(root, files);
  setClock(Date.now() + HOUR);
  const reads = spyOnFs('readFileSync');
  const room = Replica.of(files);
  const { disk, guard } = await guardOf(root);
  const readsAfter = async (step: Step) => {
    inRoom(room, step);
    await disk.look(onDisk(root, step));
    reads.mockClear();
    expect(guard.judge(room.view())('a/x.rs')?.reason).toMatch(/build script/);
    return reads.mock.calls.length;
  };
  guard.judge(room.view());
  expect(await readsAfter({ kind: 'move', side: 'both', path: 'b/src/x.rs', to: 'b/src/y.rs' })).toBe(0);
  expect(await readsAfter({ kind: 'write', side: 'both', path: 'a/x.rs', choice: 2 })).toBe(1);
});
