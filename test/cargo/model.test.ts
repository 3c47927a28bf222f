import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildTimeTargets, defaultEntry, defaultProgram, readWorkspace } from '@crabrix/project/cargo';
import { expect, onTestFinished, test } from 'vitest';
import { describeWith } from '../support/programs.ts';
import { byCargo, byModel } from './metadata.ts';

type Files = Record<string, string>;

const head = (name: string, edition = '2021') =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "${edition}"\n`;
const empty = (paths: string): Files => Object.fromEntries(paths.split(' ').map((path) => [path, '']));
const one = (manifest: string, paths = 'src/lib.rs'): Files => ({ 'Cargo.toml': manifest, ...empty(paths) });
const at = (folder: string, rest = '', paths = 'src/lib.rs'): Files =>
  Object.fromEntries(
    Object.entries(one(head(folder.split('/').at(-1)!) + rest, paths)).map(([path, text]) => [
      `${folder}/${path}`,
      text,
    ]),
  );
const read = (files: Files) => readWorkspace({ paths: Object.keys(files), read: (path) => files[path]! })!;

const EVERY_KIND =
  'src/lib.rs src/main.rs src/bin/b.rs src/bin/c/main.rs src/bin/c/part.rs src/bin/.hidden.rs examples/e.rs ' +
  'examples/f/main.rs tests/t.rs tests/common/mod.rs tests/u/main.rs benches/x.rs build.rs';

const ACCEPTED: Record<string, Files> = {
  'every kind of target by convention': one(head('my-tool'), EVERY_KIND),
  'discovery turned off': one(
    `${head('a')}autolib = false\nautotests = false\nautobenches = false\nbuild = false`,
    EVERY_KIND,
  ),
  'declared targets beside discovered ones': one(
    `${head('a')}default-run = "z"\nbuild = "tools/gen.rs"\n[features]\nf = []\n[lib]\npath = "./x/../core.rs"\nname = "k"\ndoctest = false
     [[bin]]\nname = "z"\npath = "src/bin/b.rs"\nrequired-features = ["f"]\n[[example]]\nname = "e"\ntest = true\ncrate-type = ["staticlib"]
     [[test]]\nname = "u"\nharness = false\nedition = "2018"`,
    `${EVERY_KIND} core.rs`,
  ),
  'edition 2015, where a declared target ends discovery': one(
    '[package]\nname = "old"\n[lib]\n[[bin]]\nname = "tool"\n[[test]]\nname = "t"\n[dev_dependencies]\nx = "1"',
    'src/old.rs src/main.rs src/bin/b.rs tests/t.rs tests/u.rs examples/e.rs',
  ),
  'a procedural macro, with a byte order mark and CRLF': one(
    `\uFEFF${head('m')}[lib]\nproc-macro = true\n`.replaceAll('\n', '\r\n'),
  ),
  'a library for C': one(`${head('m')}[lib]\ncrate-type = ["cdylib"]`),
  'features and dependencies': one(`${head('a')}[features]\ndefault = ["x", "y?/std"]\nmore = ["dep:y", "z/alloc"]
    [dependencies]\nx = { version = "1.2", optional = true }\ny = { version = "=0.3.1", optional = true, default-features = false }
    z = { package = "real", version = ">=1, <3", features = ["q"] }\ng = { git = "https://example.com/g" }
    [target.'cfg(unix)'.dev-dependencies]\nu = "*"\n[build-dependencies]\nb = "~1.1"`),
  'a workspace with patterns, exclusions and inheritance': {
    'Cargo.toml': `[workspace]\nmembers = ["crates/*", "tools/[a-c]?", "deep/**/leaf"]\nexclude = ["crates/skipped"]\ndefault-members = ["crates/app"]
      [workspace.package]\nversion = "1.4.0"\nedition = "2024"
      [workspace.dependencies]\nshared = { path = "shared", features = ["a"], default-features = false }\nlog = "0.4"`,
    'crates/app/Cargo.toml': `[package]\nname = "app"\nversion.workspace = true\nedition.workspace = true
      [dependencies]\nshared = { workspace = true, features = ["b"], default-features = true }\nlog = { workspace = true, optional = true }`,
    'crates/app/src/main.rs': '',
    ...at('crates/skipped'),
    ...at('tools/b1'),
    ...at('tools/d1'),
    ...at('deep/x/y/leaf'),
    ...at('shared', '[features]\na = []\nb = []'),
  },
  'a workspace with a root package': {
    ...one(`${head('a')}[workspace]\n[dev-dependencies]\nb = { path = "b" }`),
    ...at('b'),
    ...at('c'),
  },
  'a path dependency with no workspace': { ...one(`${head('a')}[dependencies]\nb = { path = "b" }`), ...at('b') },
};

const REFUSED: Record<string, Files> = {
  'text that is not TOML': one('[package'),
  'an empty manifest': one(''),
  'no target': one(head('a'), 'notes.rs'),
  'a name with a space': one(head('a b')),
  'an unknown edition': one(head('a', '2020')),
  'a version of two numbers': one('[package]\nname = "a"\nversion = "1.0"'),
  'a program with no file': one(`${head('a')}[[bin]]\nname = "gone"`),
  'two programs of one name': one(head('a'), 'src/main.rs src/bin/a.rs'),
  'a default program that does not exist': one(`${head('a')}default-run = "b"`, 'src/main.rs'),
  'a feature that includes an unknown one': one(`${head('a')}[features]\nx = ["y"]`),
  'a dependency that is a number': one(`${head('a')}[dependencies]\nx = 1`),
  'inheritance with no workspace': one('[package]\nname = "a"\nedition.workspace = true'),
  'a Rust version older than the edition': one(`${head('a', '2024')}rust-version = "1.70"`),
  'a Rust version that is a range': one(`${head('a')}rust-version = "^1.70"`),
  'links with no build script': one(`${head('a')}links = "z"`),
  'an unknown resolver': one(`${head('a')}resolver = "9"`),
  'dependencies of a workspace that has no package': {
    'Cargo.toml': '[workspace]\nmembers = ["b"]\n[dependencies]\nx = "1"',
    ...at('b'),
  },
  'a missing member': { 'Cargo.toml': '[workspace]\nmembers = ["gone"]' },
  'an old spelling in edition 2024': one(`${head('a', '2024')}[dev_dependencies]\nx = "1"`),
};

describeWith('cargo', 'the model agrees with cargo metadata', (cargo) => {
  test.each(Object.entries({ ...ACCEPTED, ...REFUSED }))('on %s', (name, files) => {
    const folder = mkdtempSync(join(tmpdir(), 'crabrix-model-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    const expected = byCargo(cargo, folder);
    expect(expected === 'refused').toBe(name in REFUSED);
    expect(byModel(folder)).toEqual(expected);
  });
});

test('the default program is the one that cargo run starts, and the entry is the likeliest file', () => {
  const two = read(one(head('z'), 'src/lib.rs src/main.rs src/bin/b.rs'));
  expect(defaultProgram(two.defaultMembers)).toBeUndefined();
  expect(defaultEntry(two)?.target.path).toBe('src/main.rs');
  const named = read(one(`${head('z')}default-run = "b"`, 'src/main.rs src/bin/b.rs'));
  expect(defaultProgram(named.defaultMembers)?.target.path).toBe('src/bin/b.rs');
  expect(defaultEntry(read(one(head('a'), 'src/lib.rs examples/e.rs')))?.target.path).toBe('src/lib.rs');
});

test("a library's workspace opens at the library, and not at a program that tests it", () => {
  const workspace = read({
    'Cargo.toml': '[workspace]\nmembers = ["checks", "core"]',
    ...at('checks', 'publish = false', 'src/lib.rs src/bin/cat.rs src/bin/mem.rs'),
    ...at('core'),
  });
  expect(defaultEntry(workspace)?.target.path).toBe('core/src/lib.rs');
});

test('code that a mere build runs is known, through any chain of path dependencies', () => {
  const workspace = read({
    ...one(
      `${head('a')}[dependencies]\nplain = { path = "plain" }\nm = { path = "m" }\n[build-dependencies]\ngen = { path = "gen" }
       [patch.crates-io]\nsyn = { path = "syn" }`,
      'src/lib.rs build.rs',
    ),
    ...at('plain'),
    ...at('syn'),
    ...at('m', '[lib]\nproc-macro = true'),
    ...at('gen', '[dependencies]\ninner = { path = "../inner" }', 'src/lib.rs src/main.rs'),
    ...at('inner'),
  });
  expect(
    buildTimeTargets(workspace)
      .map(({ target }) => target.path)
      .sort(),
  ).toEqual(['build.rs', 'gen/src/lib.rs', 'inner/src/lib.rs', 'm/src/lib.rs', 'syn/src/lib.rs']);
});

test('a member that is shared alone inherits from the workspace above it', () => {
  const files = { paths: ['Cargo.toml', 'src/lib.rs'], read: () => '[package]\nname = "a"\nedition.workspace = true' };
  const workspace = readWorkspace(files, { enclosingManifest: '[workspace.package]\nedition = "2024"' });
  expect(workspace).toMatchObject({ problems: [], members: [{ edition: '2024' }] });
});

test('a pattern that would stall a regular expression is answered', () => {
  const files = { 'Cargo.toml': `[workspace]\nmembers = ["${'*a'.repeat(40)}b"]`, ...at('a'.repeat(200)) };
  expect(read(files).members).toEqual([]);
});
