// Real servers for the hosting tests. Each ends with its test.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { type IncomingMessage, type RequestOptions, request } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { environment } from '../support/commands.ts';
import { CLI, freePort, ROOT, scratchFolder } from '../support/processes.ts';
import { RawClient } from './raw.ts';

export function raw(...options: ConstructorParameters<typeof RawClient>) {
  const client = new RawClient(...options);
  onTestFinished(() => client.socket.terminate());
  return client;
}

export async function get(url: string, options: RequestOptions & { ca?: string; servername?: string } = {}) {
  const asking = (url.startsWith('https') ? secureRequest : request)(url, { agent: false, ...options }).end();
  const [response] = (await once(asking, 'response')) as [IncomingMessage];
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

export async function metric(metricsUrl: string, name: string) {
  const line = (await get(metricsUrl)).body.split('\n').find((each) => each.startsWith(`${name} `));
  return Number(line?.split(' ')[1] ?? 0);
}

export function tcp(port: number) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const heard: Buffer[] = [];
  socket.on('data', (data) => heard.push(data));
  const closed = new Promise<string>((resolve) => socket.on('close', () => resolve(Buffer.concat(heard).toString())));
  return { socket, closed };
}

export async function end(child: ChildProcess, signal: NodeJS.Signals = 'SIGKILL') {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, 'exit');
}

export async function listening(port: number) {
  const accepts = async () => {
    const socket = connect(port, '127.0.0.1');
    await once(socket, 'connect');
    return !!socket.destroy();
  };
  await expect.poll(accepts).toBe(true);
}

/** The built `crabrix relay`. `log` is what it has written to stderr so far. */
export async function relayProcess(args: string[] = [], variables: Record<string, string> = {}) {
  const env = environment({ CRABRIX_HOME: scratchFolder(), ...variables });
  const child = spawn(process.execPath, [CLI, 'relay', '--port', '0', ...args], { env });
  onTestFinished(() => end(child));
  let log = '';
  child.stderr.on('data', (data) => {
    log += data;
  });
  await expect.poll(() => log).toMatch(/\n/);
  expect(log).toContain('"listening"');
  const { url, port, metricsUrl } = JSON.parse(log.split('\n')[0]!);
  expect(String((await once(child.stdout, 'data'))[0])).toBe(`${url}\n`);
  return { child, url: url as string, port: port as number, metricsUrl: metricsUrl as string, log: () => log };
}

/** It writes to disk only when told to. */
export async function startValkey(program: string, ...args: string[]) {
  const [port, folder] = [await freePort(), scratchFolder()];
  const url = `redis://127.0.0.1:${port}`;
  const command = async (line: string) => {
    const { socket, closed } = tcp(port);
    socket.write(`${line}\r\nQUIT\r\n`);
    return closed;
  };
  const valkey = {
    url,
    port,
    command,
    child: undefined as unknown as ChildProcess,
    async start() {
      const settings = ['--port', `${port}`, '--bind', '127.0.0.1', '--dir', folder, '--save', '', ...args];
      valkey.child = spawn(program, settings, { stdio: 'ignore' });
      await expect.poll(() => command('PING')).toMatch(/PONG|NOAUTH/);
    },
    kill: () => end(valkey.child),
  };
  onTestFinished(valkey.kill);
  await valkey.start();
  return valkey;
}

export function selfSigned(names = 'DNS:localhost,IP:127.0.0.1', folder = scratchFolder()) {
  const [certFile, keyFile] = [join(folder, 'cert.pem'), join(folder, 'key.pem')];
  const recipe = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test'.split(' ');
  execFileSync('openssl', [...recipe, '-addext', `subjectAltName=${names}`, '-out', certFile, '-keyout', keyFile], {
    stdio: 'ignore',
  });
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}

export const HOSTING_DOC = readFileSync(join(ROOT, 'docs', 'hosting.md'), 'utf8');

/** The first block in that language under a heading of docs/hosting.md, with this test's names in place of its own. */
export function fromDoc(heading: string, language: string, replacements: Record<string, string> = {}) {
  let block = HOSTING_DOC.split(`# ${heading}\n`)[1]!.split(`\`\`\`${language}\n`)[1]!.split('```')[0]!;
  for (const [from, to] of Object.entries(replacements)) {
    expect(block).toContain(from);
    block = block.replaceAll(from, to);
  }
  return block;
}

/** `site` is what a file in conf.d would hold. */
export async function startNginx(program: string, port: number, site: string) {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path ${kind};`);
  const main = `daemon off; master_process off; pid nginx.pid; events {} http { access_log access.log; ${temporary.join('')}`;
  writeFileSync(join(folder, 'nginx.conf'), `${main}\n${site}\n}`);
  const child = spawn(program, ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  onTestFinished(() => end(child));
  await listening(port);
  return { accessLog: () => readFileSync(join(folder, 'access.log'), 'utf8') };
}

/** The site of docs/hosting.md, on this test's ports. */
export function nginxSite(site: { port: number; relayPort: number; certFile: string; keyFile: string }) {
  return fromDoc('Behind nginx', 'nginx', {
    '/etc/letsencrypt/live/example.com/fullchain.pem': site.certFile,
    '/etc/letsencrypt/live/example.com/privkey.pem': site.keyFile,
    'listen 443': `listen 127.0.0.1:${site.port}`,
    ':2722': `:${site.relayPort}`,
  });
}

/** It has no admin port, and asks nobody for a certificate. */
export async function startCaddy(program: string, port: number, site: string) {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'Caddyfile'), `{\nadmin off\nauto_https off\nocsp_stapling off\n}\n${site}`);
  const child = spawn(program, ['run', '--config', 'Caddyfile'], { cwd, env: { HOME: cwd } });
  onTestFinished(() => end(child));
  let log = '';
  child.stderr.on('data', (data) => (log += data));
  await listening(port);
  return { accessLog: () => log };
}
