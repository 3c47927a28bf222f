import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer as createTcpServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { describeCargo, inRoom, manifest, program } from './projects.ts';

const TOKEN = 'planted-token-5e2b';
const WORD = { 'Cargo.toml': manifest('', 'word'), 'src/lib.rs': 'pub const WORD: &str = "fetched";' };
const user = (dependency: string) => program('print!("{}", word::WORD)', `[dependencies]\nword = ${dependency}`);

function folderWith(files: Record<string, string>, within = ''): string {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-fetching-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, within, path)), { recursive: true });
    writeFileSync(join(folder, within, path), text);
  }
  return folder;
}

/** A sparse registry on loopback that has the crate `word`. */
async function registry({ needsToken = false } = {}) {
  const archive = execFileSync('tar', ['-czC', folderWith(WORD, 'word-0.1.0'), 'word-0.1.0']);
  const cksum = createHash('sha256').update(archive).digest('hex');
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    if (needsToken) response.writeHead(401).end();
    else if (request.url!.endsWith('config.json')) response.end(JSON.stringify({ dl: `${url}/crates` }));
    else if (request.url!.endsWith('/word'))
      response.end(JSON.stringify({ name: 'word', vers: '0.1.0', deps: [], features: {}, cksum }));
    else if (request.url!.endsWith('/download')) response.end(archive);
    else response.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, requests, cksum };
}

/** Gives the user a Cargo home whose mirror is at `url`, with a token for it and a private crate. */
function useMirror(url: string, more = ''): void {
  const settings = `[source.crates-io]\nreplace-with = "company"\n[registries.company]\nindex = "sparse+${url}/"\ntoken = "${TOKEN}"\n${more}`;
  const files = {
    'config.toml': settings,
    'credentials.toml': `[registries.company]\ntoken = "${TOKEN}"`,
    'registry/src/private': TOKEN,
  };
  vi.stubEnv('CARGO_HOME', folderWith(files));
  vi.stubEnv('CARGO_REGISTRIES_COMPANY_TOKEN', TOKEN);
  for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '');
  onTestFinished(() => void vi.unstubAllEnvs());
}

describeCargo('fetching', ({ run, create }) => {
  test("crates come from the user's mirror, once, and a job finds no token", async () => {
    const { url, requests } = await registry();
    useMirror(url.replace('//', `//user:${TOKEN}@`));
    const search = `print!("{} {:?}", word::WORD, std::process::Command::new("grep").args(["-rq", concat!("planted-", "token"), "/cargo", "/proc/self/environ"]).status().unwrap().code())`;
    const files = program(search, '[dependencies]\nword = "0.1"');
    expect(await run(files, inRoom('mirror'))).toMatchObject({ outcome: 'ok', stdout: 'fetched Some(1)' });
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, undefined, undefined]);
    expect(await run({ ...files, 'tests/new.rs': '' }, inRoom('mirror'))).toMatchObject({ outcome: 'ok' });
    expect(requests).toHaveLength(3);
    const missing = await run(program('', '[dependencies]\nwrod = "1"'));
    expect(missing).toMatchObject({ outcome: 'compile-error', message: expect.stringContaining('`wrod`') });
  });

  test("the user's proxy is used", async () => {
    const [mirror, proxy] = [await registry(), await registry()];
    useMirror(mirror.url, `[http]\nproxy = "${proxy.url}"`);
    await run(user('"0.1"'), { operation: 'check' });
    expect([mirror.requests.length, proxy.requests[0]?.url]).toEqual([0, `${mirror.url}/config.json`]);
  });

  test.each([true, false])("a mirror that wants the user's token does not get it (sandbox: %s)", async (sandbox) => {
    const { url, requests } = await registry({ needsToken: true });
    const { run } = await create({ sandbox });
    useMirror(url);
    expect(await run(user('"0.1"'))).toMatchObject({
      outcome: 'engine-error',
      message: expect.stringContaining('could not be fetched'),
    });
    expect(new Set(requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]));
  });

  test('other registries, Git and paths outside the project are refused by name, and nothing is contacted', async () => {
    const { url, requests } = await registry();
    const patched = (source: string) => program('', `[patch.crates-io]\nword = { ${source} }`);
    const refusals = [
      [user('{ version = "1", registry = "company" }'), 'registry company'],
      [user(`{ version = "1", registry-index = "sparse+${url}/" }`), url],
      [user(`{ git = "${url}/word" }`), '--allow-git'],
      [patched(`git = "${url}/word"`), '--allow-git'],
      [user('{ path = "../word" }'), '../word'],
      [patched('path = "/etc"'), '/etc'],
      [
        {
          ...user('{ path = "word" }'),
          'word/Cargo.toml': manifest(`[target.x.build_dependencies]\nword = { git = "${url}/x" }`, 'word'),
        },
        'word/Cargo.toml',
      ],
      [user(`{ workspace = true }\n[workspace.dependencies]\nword = { git = "${url}/word" }`), '--allow-git'],
    ] as const;
    for (const [files, words] of refusals) {
      const { outcome, message } = await run(files);
      expect([outcome, message]).toEqual(['unsupported', expect.stringContaining(words)]);
      expect(message).toContain('dependency word');
    }
    expect(requests).toEqual([]);
  });

  test('a lock file cannot send the fetch to another registry', async () => {
    const [mirror, other] = [await registry(), await registry()];
    useMirror(mirror.url);
    const lock = `version = 3\n[[package]]\nname = "demo"\nversion = "0.1.0"\ndependencies = ["word"]\n[[package]]\nname = "word"\nversion = "0.1.0"\nsource = "sparse+${other.url}/"\nchecksum = "${other.cksum}"\n`;
    expect(await run({ ...user('"0.1"'), 'Cargo.lock': lock }, { operation: 'check' })).toMatchObject({
      outcome: 'ok',
    });
    expect(other.requests).toEqual([]);
  });

  test('with allowGit a public repository is fetched, and one on this machine is still refused', async () => {
    const base = folderWith(WORD, 'word');
    const git = (...args: string[]) =>
      execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.invalid', ...args], {
        cwd: join(base, 'word'),
      });
    for (const args of [
      ['init', '-q'],
      ['add', '.'],
      ['commit', '-qm', 'Begin'],
    ])
      git(...args);
    const server = createTcpServer({ pauseOnConnect: true }, (socket) => {
      const daemon = spawn('git', ['daemon', '--inetd', '--export-all', `--base-path=${base}`], {
        stdio: ['pipe', 'pipe', 'ignore'],
      });
      socket.on('error', () => {}).pipe(daemon.stdin.on('error', () => {}));
      daemon.stdout.pipe(socket);
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close());
    const { run } = await create({ allowGit: true });
    const { port } = server.address() as AddressInfo;
    expect(await run(user(`{ git = "git://127.0.0.1:${port}/word" }`))).toMatchObject({
      outcome: 'ok',
      stdout: 'fetched',
    });
    expect(await run(user(`{ git = "file://${base}/word" }`))).toMatchObject({ outcome: 'unsupported' });
  });
});
