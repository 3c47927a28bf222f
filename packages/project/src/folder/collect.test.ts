import { DEFAULT_LIMITS } from '@crabrix/protocol';
import { expect, test } from 'vitest';
import { collectFiles, selectFiles, treeOf, widensIgnoreRules } from './index.ts';

const limits = { ...DEFAULT_LIMITS, maxFiles: 100, maxFileBytes: 1000, maxProjectBytes: 5000 };
const PACKAGE = '[package]\nname = "demo"\n';

/** A number stands for a file of that size which must not be read. */
async function collect(files, options = {}) {
  const entries = Object.entries(files).map(([path, content]) =>
    typeof content === 'number'
      ? { path, size: content, read: () => Promise.reject(new Error(`${path} was read`)) }
      : { path, size: Buffer.from(content).length, read: async () => Buffer.from(content) },
  );
  return collectFiles(await selectFiles(treeOf(entries), { limits }), { limits, ...options });
}

const reasonFor = async (path: string, content) =>
  (await collect({ 'main.rs': '', [path]: content })).skipped[0]?.reason;

test('files go in as they are, and the rest is skipped with its reason', async () => {
  const shared = {
    '.cargo/config.toml': '[env]\nA = "1"\n',
    '.github/workflows/ci.yml': 'token: $TOKEN_V2\n',
    '.gitignore': '*.log\n',
    'Cargo.lock': 'version = 4\n',
    'Cargo.toml': `${PACKAGE}edition = "2018"\n`,
    'logo.png': [0x89, 0],
    'src/main.rs': '\uFEFFfn main() {}\r\n',
    'src/old.rs': [0xe9],
    'src/secrets.rs': '',
    'src/target/mod.rs': '',
    'src/vendor/mod.rs': '',
  };
  const result = await collect({
    ...shared,
    ...{ '.env': 10, '.idea/a.xml': 10, 'a.log': 10, 'big.csv': 1e9, 'src/main.rs~': 10, 'target/debug/x.rs': 10 },
    ...{ 'out/.rustc_info.json': 10, 'vendor/itoa/.cargo-checksum.json': 10 },
  });
  expect(result).toMatchObject({ name: 'demo', edition: '2018', entryFile: 'src/main.rs', warnings: [] });
  const asGiven = Object.entries(shared).map(([path, content]) => [
    path,
    { data: Buffer.from(content), executable: false },
  ]);
  expect(result.files).toEqual(Object.fromEntries(asGiven));
  expect(result.skipped.map(({ path, reason }) => `${path}: ${reason}`)).toEqual([
    '.env: files of that name hold credentials',
    '.idea/: it is hidden',
    'a.log: .gitignore matches it',
    "big.csv: it has 1000000000 bytes, and the relay's --max-file-bytes is 1000",
    "out/: it is Cargo's build output",
    "src/main.rs~: it is an editor's backup",
    "target/: it is Cargo's build output",
    'vendor/: cargo vendor made it',
  ]);
});

test.each([
  [['.vendor-staging1a/itoa/lib.rs'], false],
  [['itoa/.cargo-checksum.json', 'ryu/lib.rs'], false],
  [['itoa/lib.rs'], true],
  [['itoa/.cargo-checksum.json', 'ryu/lib.rs', 'syn/lib.rs'], true],
])('a vendor folder with %j is shared: %s', async (paths, isShared) => {
  const { skipped } = await collect({
    'main.rs': '',
    ...Object.fromEntries(paths.map((path) => [`vendor/${path}`, ''])),
  });
  expect(skipped.some(({ path }) => path === 'vendor/')).toBe(!isShared);
});

test.each([
  ...['.netrc', '.npmrc', '.git-credentials', 'prod.env', 'Secrets.toml', 'Secrets.dev.toml', 'terraform.tfstate'],
  ...[
    '.kube/config',
    '.cargo/credentials.toml',
    'deploy/prod.tfvars',
    'cert.P12',
    'db-password.txt',
    '.config/gh/hosts.yml',
  ],
])('%s is never read', async (path) => {
  expect(await reasonFor(path, 10)).toMatch(/credentials|hidden/);
});

const KEY = `-----BEGIN RSA PRIVATE KEY-----\n${'Ab1/'.repeat(16)}\n`;

test.each([
  ['notes.txt', `\n${KEY}`, 'a private key on line 2'],
  ['account.json', JSON.stringify({ key: KEY }), 'a private key'],
  ['notes.md', `AKIA${'QZ27'.repeat(4)}`, 'an AWS key'],
  ['notes.md', Buffer.from(`\uFEFFghp_${'a1'.repeat(18)}`, 'utf16le'), 'an access token'],
  ['Rocket.toml', '[default]\r\nsecret_key = "hPRYyVRiMyxpw5sBB1XeCMN1kFsDCqKvBi2QJxBVHQk="\r\n', 'token on line 2'],
  ['config.yaml', 'db:\n  password: hunter2hunter2\n', 'a password or token on line 2'],
  ['diesel.toml', 'url = "postgres://app:s3cr3tpw@db.internal/app"', 'a password in a URL'],
  [
    '.cargo/config.toml',
    'registries.own = { index = "sparse+https://own.test/", token = "plain" }',
    'credentials.toml',
  ],
])('%s is left out for what it holds (%#)', async (path, content, words) => {
  expect(await reasonFor(path, content)).toContain(words);
});

test.each([
  ['README.md', 'postgres://user:password@db.internal/app, AKIAIOSFODNN7EXAMPLE, -----BEGIN PRIVATE KEY-----'],
  ['compose.yaml', 'password: $DB_PASSWORD_2\nurl: postgres://app:s3cr3tpw@localhost/app\nid-token: write'],
  ['tokens.json', '{"token": "identifier"}'],
])('%s is shared, though it speaks of credentials', async (path, content) => {
  expect(await reasonFor(path, content)).toBeUndefined();
});

test('source is shared whatever it holds, with a warning', async () => {
  const { files, warnings } = await collect({ 'main.rs': `const KEY: &str = "${KEY}";`, 'big.rs': 1e9 });
  expect(Object.keys(files)).toEqual(['main.rs']);
  expect(warnings).toEqual([
    expect.stringMatching(/"big.rs" is too large/),
    expect.stringMatching(/"main.rs".*private key/),
  ]);
});

test.each([
  [Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`gen/${n}.rs`, 1])), 'LIMIT_EXCEEDED', '"gen/" (500)'],
  [
    Object.fromEntries(Array.from({ length: 6 }, (_, n) => [`${n}.rs`, 'x'.repeat(900)])),
    'LIMIT_EXCEEDED',
    'there are 5400',
  ],
  [{ 'main.rs': '', 'Main.rs': '' }, 'PATH_CONFLICT', '"Main.rs"'],
  [{ 'README.md': '' }, 'INVALID_ARGUMENT', 'no Rust file'],
])('a folder that cannot be shared is refused, naming the files (%#)', async (files, code, words) => {
  await expect(collect(files)).rejects.toMatchObject({ code, message: expect.stringContaining(words) });
});

test.each([
  [['src/lib.rs', 'src/a.rs', 'tests/t.rs'], '', 'src/lib.rs'],
  [['src/lib.rs', 'src/main.rs'], '', 'src/main.rs'],
  [['cli.rs', 'src/lib.rs'], '[[bin]]\nname = "cli"\npath = "./cli.rs"', 'cli.rs'],
  [['build.rs', 'src/bin/tool.rs'], '', 'src/bin/tool.rs'],
  [['a.rs', 'b.rs'], '', null],
])('the entry of %j with %j is %s', async (paths, manifest, entry) => {
  const files = Object.fromEntries(paths.map((path) => [path, '']));
  expect((await collect({ ...files, 'Cargo.toml': PACKAGE + manifest })).entryFile).toBe(entry);
});

const INHERITS = `${PACKAGE}edition.workspace = true\n`;
const WORKSPACE = '[workspace.package]\nedition = "2024"\n';

test.each([
  [INHERITS + WORKSPACE, undefined, '2024', undefined],
  [INHERITS, WORKSPACE, '2024', 'outside this folder'],
  [PACKAGE, WORKSPACE, '2015', undefined],
  ['[package', undefined, '2021', 'Cargo will refuse'],
  [`${PACKAGE}edition = "2021"\n[dependencies]\nserde = "1"`, undefined, '2021', undefined],
])('the manifest %j under %j gives edition %s', async (manifest, enclosingManifest, edition, warning) => {
  expect(await collect({ 'src/main.rs': '', 'Cargo.toml': manifest }, { enclosingManifest })).toMatchObject({
    edition,
    warnings: warning ? [expect.stringContaining(warning)] : [],
  });
});

test.each([
  ['a\n# why\n!b\nc\n', false],
  ['z\r\na\r\n!b\r\ny\r\n', false],
  ['!b\na\n', true],
  ['a\n!b\n!c\n', true],
  ['a\rz\n!b\n', true],
  ['!b\n', true],
])('changing the ignore rules a and !b to %j widens them: %s', (after, widens) => {
  expect(widensIgnoreRules('a\n!b\n', after)).toBe(widens);
});
