import { DEFAULT_LIMITS } from '@crabrix/protocol';
import { expect, test } from 'vitest';
import { collectFiles } from './collect.ts';

const limits = { ...DEFAULT_LIMITS, maxFiles: 16, maxFileBytes: 65_536, maxProjectBytes: 131_072 };

/** A number stands for a file of that size which must not be read. */
function collect(files, options = {}) {
  const entries = Object.entries(files).map(([path, content]) =>
    typeof content === 'number'
      ? { path, size: content, read: () => Promise.reject(new Error(`${path} was read`)) }
      : { path, size: Buffer.from(content).length, read: async () => Buffer.from(content) },
  );
  return collectFiles(entries, { limits, ...options });
}

test('source is shared, and everything else is skipped with its reason', async () => {
  const result = await collect({
    'Cargo.toml': '[package]\nname = "demo"\nedition = "2024"\n',
    'src\\main.rs': '\uFEFFfn main() {}\r\n',
    'Cargo.lock': 10,
    '.env': 10,
    'target/debug/x.rs': 10,
    'logo.png': 1e6,
    main: 4e6,
    'table.dat': [0, 255],
  });
  expect(result).toMatchObject({
    name: 'demo',
    edition: '2024',
    entryFile: 'src/main.rs',
    normalized: ['src/main.rs'],
    warnings: [],
  });
  expect(result.files).toEqual({ 'Cargo.toml': expect.any(String), 'src/main.rs': 'fn main() {}\n' });
  expect(result.skipped.map(({ path, reason }) => `${path}: ${reason}`)).toEqual([
    '.env: files of that name hold credentials',
    'Cargo.lock: Cargo generates it',
    'logo.png: it is not text',
    'main: it looks like a compiled program',
    'table.dat: it is not UTF-8 text',
    "target/debug/x.rs: it is Cargo's own",
  ]);
});

test.each([
  [{ 'main.rs': [0xe9], 'b.rs': [0xff] }, 'INVALID_ARGUMENT', '"b.rs", "main.rs"'],
  [{ 'main.rs': 10, 'big.rs': 1e9 }, 'LIMIT_EXCEEDED', '"big.rs"'],
  [{ 'main.rs': 'x'.repeat(65_537) }, 'LIMIT_EXCEEDED', '"main.rs"'],
  [Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`${n}.rs`, 1])), 'LIMIT_EXCEEDED', 'there are 500'],
  [{ 'main.rs': '', 'Main.rs': '' }, 'PATH_CONFLICT', '"Main.rs"'],
  [{ 'a.rs': '', 'b.rs': '' }, 'INVALID_ARGUMENT', '"a.rs", "b.rs"'],
  [{ 'README.md': '' }, 'INVALID_ARGUMENT', 'no Rust file'],
])('a folder that cannot be shared is refused, naming the files (%#)', async (files, code, words) => {
  await expect(collect(files)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});

test('a file that fits once its line ends are LF is shared', async () => {
  expect((await collect({ 'main.rs': 'a\r\n'.repeat(30_000) })).files['main.rs']).toHaveLength(60_000);
});

test.each([
  [['src/lib.rs', 'src/a.rs', 'tests/t.rs'], '', 'src/lib.rs'],
  [['src/lib.rs', 'src/main.rs'], '', 'src/main.rs'],
  [['cli.rs', 'src/lib.rs'], '[[bin]]\npath = "./cli.rs"', 'cli.rs'],
  [['build.rs', 'src/bin/tool.rs'], '', 'src/bin/tool.rs'],
])('the entry of %j with %j is %s', async (paths, manifest, entry) => {
  const files = Object.fromEntries(paths.map((path) => [path, '']));
  expect((await collect({ ...files, 'Cargo.toml': manifest })).entryFile).toBe(entry);
});

const INHERITS = '[package]\nedition.workspace = true\n';
const WORKSPACE = '[workspace.package]\nedition = "2024"\n';

test.each([
  [INHERITS + WORKSPACE, undefined, '2024', undefined],
  [INHERITS, WORKSPACE, '2024', undefined],
  [INHERITS, undefined, '2021', 'not found'],
  ['[package', undefined, '2021', 'not valid TOML'],
  ['[dependencies]\nserde = "1"', undefined, '2021', 'dependencies'],
])('the manifest %j under %j gives edition %s', async (manifest, workspaceManifest, edition, warning) => {
  expect(await collect({ 'main.rs': '', 'Cargo.toml': manifest }, { workspaceManifest })).toMatchObject({
    edition,
    warnings: warning ? [expect.stringContaining(warning)] : [],
  });
});
