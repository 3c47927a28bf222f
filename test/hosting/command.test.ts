import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chosenLimits, LIMIT_SETTINGS } from '../../packages/cli/src/commands/relay/limits.ts';
import { crabrix } from '../support/commands.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRelay } from '../support/rooms.ts';
import { rawRoom } from './raw.ts';
import { end, get, HOSTING_DOC, raw, relayProcess, selfSigned } from './servers.ts';

/** A user with a home and a local relay's port of their own. */
async function user(variables: Record<string, string> = {}) {
  const [home, port] = [scratchFolder(), await freePort()];
  const env = { CRABRIX_HOME: home, CRABRIX_PORT: `${port}`, ...variables };
  const run = (...args: string[]) => crabrix(args, { env });
  const stopsAtEnd = (at = port) => onTestFinished(async () => void (await run('relay', 'stop', '--port', `${at}`)));
  return { home, port, url: `http://127.0.0.1:${port}`, run, stopsAtEnd };
}

test('a relay in the background is started, found and stopped', async () => {
  const { run, url, home, port, stopsAtEnd } = await user();
  stopsAtEnd();
  expect(await run('relay', '-d', '--max-editors', '7')).toMatchObject({ status: 0, stdout: `${url}\n` });
  expect(await run('relay', '-d')).toMatchObject({ status: 2, stderr: expect.stringContaining('the port is in use') });
  expect(await raw(url).next('greeting')).toMatchObject({ limits: { maxEditors: 7 } });
  const client = raw(url);
  await client.create(rawRoom());
  expect(JSON.parse((await run('relay', 'status', '--json')).stdout)).toMatchObject({ running: true, url, rooms: 1 });
  expect(statSync(join(home, 'relays', `${port}.json`)).mode & 0o077).toBe(0);

  expect(await run('relay', 'stop')).toMatchObject({ status: 0, stdout: `Stopped the relay at ${url}.\n` });
  expect(await client.outcome()).toBe('503 shutdown');
  expect(await run('relay', 'status')).toMatchObject({ status: 3, stdout: `No relay runs on port ${port}.\n` });
  expect((await run('relay', 'stop')).status).toBe(0);
  expect(readdirSync(join(home, 'relays'))).toEqual([`${port}.log`]);
});

test('the local relay that a first room starts takes limits from the environment, and `relay stop` ends it', async () => {
  const { run, url, stopsAtEnd } = await user({ CRABRIX_MAX_FILES: '20' });
  stopsAtEnd();
  await run('call', 'create', '{"name":"A"}');
  expect((await run('relay', 'status')).stdout).toContain('1 room');
  expect(await raw(url).next('greeting')).toMatchObject({ limits: { maxFiles: 20 } });
  expect((await run('relay', 'stop')).stdout).toContain('Stopped');
  await expect(get(url)).rejects.toThrow('ECONNREFUSED');
});

test("`relay stop` leaves alone a program that poses as the relay, and someone else's relay", async () => {
  const { run, home, port } = await user();
  const state = { pid: process.pid, url: 'posing' };
  const poser = createServer(({ url }, response) => response.end(JSON.stringify({ proof: url!.slice(1), state })));
  await once(poser.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void poser.close());
  mkdirSync(join(home, 'relays'));
  writeFileSync(join(home, 'relays', `${port}.json`), JSON.stringify({ controlPort: port, secret: 'stale' }));
  expect(await run('relay', 'stop')).toMatchObject({ status: 2, stderr: expect.stringContaining('Another program') });

  const other = await startRelay();
  const stopped = await run('relay', 'stop', '--port', `${other.port}`);
  expect(stopped).toMatchObject({ status: 2, stderr: expect.stringContaining('Nothing was stopped') });
  expect((await get(`${other.url}/meta/health`)).status).toBe(200);
});

test('only who can read its secret can stop a relay', async () => {
  const home = scratchFolder();
  const { port, url } = await relayProcess([], { CRABRIX_HOME: home });
  const { controlPort } = JSON.parse(readFileSync(join(home, 'relays', `${port}.json`), 'utf8'));
  expect((await get(`http://127.0.0.1:${controlPort}/stop`, { method: 'POST' })).status).toBe(404);
  expect((await get(`${url}/meta/health`)).status).toBe(200);
});

test('a flag wins over its variable, the log is JSON, and SIGTERM is a clean exit', async () => {
  const variables = { CRABRIX_MAX_VIEWERS: '9', CRABRIX_MAX_FILE_BYTES: '1MiB', CRABRIX_CREATE_TOKEN: 'x'.repeat(16) };
  const { child, url, log } = await relayProcess(['--max-viewers', '3'], variables);
  const client = raw(url);
  expect(await client.next('greeting')).toMatchObject({ limits: { maxViewers: 3, maxFileBytes: 2 ** 20 } });
  expect(await raw(url).create(rawRoom())).toBe('403 create-token');
  await end(child, 'SIGTERM');
  expect([child.exitCode, await client.outcome()]).toEqual([0, '503 shutdown']);
  await expect
    .poll(() =>
      log()
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).event),
    )
    .toContain('stopped');
});

test.each([
  [['--max-editors', 'many'], {}, '--max-editors must be a whole number'],
  [[], { CRABRIX_MAX_ROOM_BYTES: '2MB' }, 'CRABRIX_MAX_ROOM_BYTES must be'],
  [['--port', '99999'], {}, 'from 0 to 65535'],
  [['--tls-cert', 'cert.pem'], {}, 'go together'],
  [['--create-token-file', 'hunter2'], {}, 'cannot be read (ENOENT)'],
  [[], { CRABRIX_CREATE_TOKEN: '' }, 'shorter than 16'],
  [['-d', '--store', 'redis://:hunter2@127.0.0.1:PORT'], {}, 'cannot be used (ECONNREFUSED)'],
  [['stpo'], {}, 'too many arguments'],
])('`relay %j` with %j fails with a next step', async (args, variables, message) => {
  const { run, port } = await user(variables);
  const { status, stderr, stdout } = await run('relay', ...args.map((arg) => arg.replace('PORT', `${port}`)));
  expect([status === 0, stdout]).toEqual([false, '']);
  expect(stderr).toContain(message);
  expect(stderr).toContain('Next: ');
  expect(stderr).not.toMatch(/hunter2|\n +at /);
});

test('the table in docs/hosting.md has every flag, and the real defaults', async () => {
  const table = HOSTING_DOC.split('| flag |')[1]!.split('\n\n')[0]!;
  const flags = (await (await user()).run('relay', '--help')).stdout.match(/(?<=^ {2})--[\w-]+/gm);
  expect(new Set(table.match(/(?<=`)--[\w-]+(?=`)/g))).toEqual(new Set(flags));
  const stated = LIMIT_SETTINGS.map(({ name, flag }) => [name, table.split(`| \`${flag}\` | `)[1]!.split(' |')[0]]);
  expect(Object.values(chosenLimits(Object.fromEntries(stated)))).toEqual(
    LIMIT_SETTINGS.map(({ byDefault }) => byDefault),
  );
});

describeWith('openssl', 'crabrix relay with TLS', () => {
  test('a client that trusts the certificate makes a room, and SIGHUP brings in a renewed one', async () => {
    const folder = scratchFolder();
    const { certFile, keyFile } = selfSigned(undefined, folder);
    const { url, child, log } = await relayProcess(['--tls-cert', certFile, '--tls-key', keyFile]);
    const { run } = await user({ CRABRIX_RELAY: url, NODE_EXTRA_CA_CERTS: certFile });
    expect(JSON.parse((await run('call', 'create', '{"name":"A"}')).stdout).link).toContain(`${url}/r#`);

    writeFileSync(keyFile, 'half written');
    child.kill('SIGHUP');
    await expect.poll(log).toContain('tls-kept');
    const { cert } = selfSigned(undefined, folder);
    child.kill('SIGHUP');
    await expect.poll(async () => (await get(`${url}/meta/health`, { ca: cert })).status).toBe(200);
  });
});
