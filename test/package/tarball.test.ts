import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { run, succeed, writeTree } from '../support/commands.ts';
import { mcpClient, ROOT, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { EXAMPLE, installedTarball, newUser } from './installation.ts';

const installed = installedTarball();
const cwd = installed.folder;
const EDIT = { path: 'src/main.rs', edits: [{ oldText: 'Cents(349)', newText: 'Cents(399)' }] };
const EDITED = { ...EXAMPLE, 'src/main.rs': EXAMPLE['src/main.rs'].replace('349', '399') };

/** The body of a program that has `Crabrix` and `CrabrixError`. */
const TWO_CLIENTS = `(async () => {
  const [ada, bo] = [new Crabrix({ name: 'Ada' }), new Crabrix({ name: 'Bo' })];
  const room = await ada.create({ name: 'Checkout', files: ${JSON.stringify(EXAMPLE)} });
  await bo.connect(room.link);
  const { revision } = await bo.read('src/main.rs');
  await bo.apply({ expectedRevision: revision, changes: [${JSON.stringify(EDIT)}] });
  const stale = await ada.apply({ expectedRevision: room.revision, changes: [{ path: 'src/main.rs', text: '' }] }).catch((error) => error);
  const snapshots = [await ada.snapshot(), await bo.snapshot()];
  console.log(JSON.stringify({ refusal: stale instanceof CrabrixError && stale.code, snapshots }));
  ada.close();
  bo.close();
})();`;

test('the tarball brings no other package and no install script, and holds only what users need', () => {
  const { packages } = JSON.parse(readFileSync(join(cwd, 'package-lock.json'), 'utf8'));
  expect(Object.keys(packages)).toEqual(['', 'node_modules/crabrix']);
  expect(packages['node_modules/crabrix']).not.toHaveProperty('hasInstallScript');
  const expected = /^(dist\/(web\/.*|[\w-]+\.(js|cjs|d\.c?ts))|docs\/.*\.md|[A-Z]\w+(\.md|\.txt)?|package\.json)$/;
  expect(installed.paths.filter((path) => !expected.test(path))).toEqual([]);
  expect(installed.paths).toEqual(expect.arrayContaining(['LICENSE', 'ThirdPartyNotices.txt', 'dist/web/index.html']));
  const leaksPath = (path) => readFileSync(join(cwd, 'node_modules/crabrix', path), 'utf8').includes(`${ROOT}packages`);
  expect(installed.paths.filter(leaksPath)).toEqual([]);
});

test('the declarations compile strictly for ESM, CommonJS and a bundler, with only the types of Node', async () => {
  const program = `
    import { Crabrix, CrabrixError, type Change, type ErrorCode, type Mode } from 'crabrix';
    import { createMcpServer } from 'crabrix/mcp';
    import { createRelay } from 'crabrix/relay';
    export async function main(changes: Change[]): Promise<Mode> {
      const relay = await createRelay({ port: 0, limits: { maxFiles: 20 } });
      await createMcpServer({ relay: relay.url }).close();
      const client = new Crabrix({ relay: relay.url });
      client.on('message', ({ text }) => text.trim());
      const { revision, mode } = await client.create({ name: 'Typed', edition: '2024' });
      await client.apply({ expectedRevision: revision, changes }).catch((error: unknown): ErrorCode | undefined =>
        error instanceof CrabrixError ? error.code : undefined);
      // @ts-expect-error
      await client.create({ name: 'Odd', edition: '2019' });
      // @ts-expect-error
      await client.apply({ changes: [{ text: 1 }] });
      // @ts-expect-error
      await createRelay({ limits: { maxFiles: 'many' } });
      // @ts-expect-error
      createMcpServer({ allowRun: 'yes' });
      return mode;
    }`;
  const project = writeTree(scratchFolder(), { 'esm.mts': program, 'cjs.cts': program, 'bundled.ts': program });
  cpSync(join(cwd, 'node_modules/crabrix'), join(project, 'node_modules/crabrix'), { recursive: true });
  for (const name of ['@types/node', 'undici-types']) {
    cpSync(join(ROOT, 'node_modules', name), join(project, 'node_modules', name), { recursive: true });
  }
  const tsc = `--noEmit --strict --exactOptionalPropertyTypes --target es2022 --lib es2022 --skipDefaultLibCheck`;
  const compile = (rest) =>
    run(process.execPath, [join(ROOT, 'node_modules/typescript/bin/tsc'), ...`${tsc} ${rest}`.split(' ')], {
      cwd: project,
    });
  const results = await Promise.all([
    compile('--module node16 esm.mts cjs.cts'),
    compile('--module esnext --moduleResolution bundler bundled.ts'),
  ]);
  expect(results).toEqual(Array(2).fill({ status: 0, stdout: '', stderr: '' }));
});

test('npx finds both names of the command', async () => {
  for (const name of ['crabrix', 'crabrix-mcp']) {
    expect(await succeed('npx', ['--offline', '--no', '--', name, '--version'], { cwd })).toMatch(/^\d+\.\d+\.\d+\n$/);
  }
});

function mainJobs(node: string) {
  const evaluate = (type, program, env?) => run(node, [`--input-type=${type}`, '-e', program], { cwd, env });

  test('two MCP servers with no relay configured edit one project, and a stale edit is refused', async () => {
    const env = { ...(await newUser()), PATH: [dirname(node), process.env.PATH].join(delimiter) };
    const start = (name) => mcpClient([], { node, cli: join(cwd, 'node_modules/.bin', name), env });
    const [ada, bo] = await Promise.all([start('crabrix'), start('crabrix-mcp')]);
    const room = await ada.call('create', { name: 'Checkout', files: EXAMPLE });
    await bo.call('connect', { link: room.link });
    const read = await bo.call('read_file', { path: 'src/main.rs' });
    expect(read.text).toBe(EXAMPLE['src/main.rs']);
    const { revision } = await bo.call('apply_changes', { expectedRevision: read.revision, changes: [EDIT] });

    const stale = { expectedRevision: room.revision, changes: [{ path: 'src/main.rs', text: 'fn main() {}' }] };
    expect((await ada.call('apply_changes', stale)).error.code).toBe('REVISION_CONFLICT');
    for (const { call } of [ada, bo]) {
      const snapshot = await call('snapshot');
      expect([snapshot.revision, snapshot.document.files]).toEqual([revision, EDITED]);
    }
    expect(await (await fetch(room.link)).text()).toContain('<script');
  });

  test.for([
    ['module', "import { Crabrix, CrabrixError } from 'crabrix';"],
    ['commonjs', "const { Crabrix, CrabrixError } = require('crabrix');"],
  ])('so do two clients in a %s program, which prints no warning and exits', async ([type, header]) => {
    const { status, stdout, stderr } = await evaluate(type, header + TWO_CLIENTS, await newUser());
    expect([status, stderr]).toEqual([0, '']);
    const { refusal, snapshots } = JSON.parse(stdout);
    expect([refusal, snapshots[0].document.files, snapshots[1]]).toEqual(['REVISION_CONFLICT', EDITED, snapshots[0]]);
  });

  test('import and require give the very same exports, for each entry point', async () => {
    const program = `(async () => {
      for (const entry of ['crabrix', 'crabrix/mcp', 'crabrix/relay']) {
        const [imported, required] = [await import(entry), require(entry)];
        console.log(Object.keys(imported).filter((name) => imported[name] === required[name]).join());
      }
      const { CrabrixError } = await import('crabrix');
      console.log(await require('crabrix/relay').createRelay({ publicUrl: 'nonsense' }).catch((error) => error instanceof CrabrixError));
    })()`;
    const stdout = 'Crabrix,CrabrixError\ncreateMcpServer\ncreateRelay\ntrue\n';
    expect(await evaluate('commonjs', program)).toEqual({ status: 0, stdout, stderr: '' });
  });
}

describe(`on Node ${process.versions.node}`, () => mainJobs(process.execPath));
describeWith('node22', 'on Node 22', mainJobs);
describeWith('node24', 'on Node 24', mainJobs);

test('all entry points share one copy of the client, so crabrix/mcp throws the same CrabrixError', () => {
  const dist = join(cwd, 'node_modules/crabrix/dist');
  const chunks = readdirSync(dist).filter((name) => /\.c?js$/.test(name));
  // The build wraps long lines, also inside a string.
  const unwrapped = (name) => readFileSync(join(dist, name), 'utf8').replace(/\\?\n/g, '');
  const holders = (mark) => chunks.filter((name) => mark.test(unwrapped(name)));
  expect([/CrabrixError\d*=class/, /Yjs was already imported/].map((mark) => holders(mark).length)).toEqual([1, 1]);
});

test.for(['before', 'after'])("a host's own Yjs, loaded %s Crabrix, works and prints nothing", async (when) => {
  const loads = [`const Y = require(${JSON.stringify(join(ROOT, 'node_modules/yjs'))});`];
  loads[when === 'before' ? 'push' : 'unshift']("const { Crabrix, CrabrixError } = require('crabrix');");
  const own = "const text = new Y.Doc().getText(); text.insert(0, 'own'); console.log(text.toString());";
  const program = loads.join('') + own + TWO_CLIENTS;
  const { stdout, stderr } = await run(process.execPath, ['-e', program], { cwd, env: await newUser() });
  expect(stderr).toBe('');
  expect(stdout).toMatch(/^own\n\{"refusal":"REVISION_CONFLICT".*\n$/);
});
