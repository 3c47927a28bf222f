import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reviveLocalRelay } from '../../packages/sdk/src/connection/environment.ts';
import { localUrl } from '../../packages/sdk/src/connection/local-relay.ts';
import { crabrix, environment } from '../support/commands.ts';
import { freePort, mcpClient, ROOT, scratchFolder } from '../support/processes.ts';
import { FILES, failure, joined, newClient, startRelay, startRoom } from '../support/rooms.ts';
import { startTap } from '../support/tap.ts';
import { gatedTypist } from './gate.ts';
import { end, get, relayProcess } from './servers.ts';

async function localUser() {
  const env = { CRABRIX_HOME: scratchFolder(), CRABRIX_PORT: `${await freePort()}` };
  onTestFinished(async () => void (await crabrix(['relay', 'stop'], { env })));
  const pid = async () => JSON.parse((await crabrix(['relay', 'status', '--json'], { env })).stdout).pid as number;
  return { env, pid, url: `http://127.0.0.1:${env.CRABRIX_PORT}` };
}

test('a client starts its local relay again when that has died, but not after `relay stop`', async () => {
  const { env, pid, url } = await localUser();
  const { call } = await mcpClient([], { env });
  const { link } = await call('create', { name: 'Local', files: FILES });
  process.kill(await pid(), 'SIGKILL');
  const reader = newClient();
  await expect.poll(() => reader.connect(link), { timeout: 50_000 }).toBeTruthy();
  expect((await reader.snapshot()).document.files).toEqual(FILES);
  reader.close();

  await crabrix(['relay', 'stop'], { env });
  await expect.poll(() => call('status')).toMatchObject({ connected: false });
  // What a client does after each refused attempt to reconnect, here awaited to its end.
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  expect(localUrl()).toBe(url);
  await reviveLocalRelay(url);
  await expect(get(url)).rejects.toThrow('ECONNREFUSED');
}, 120_000);

test('a relay that is killed remembers an end, a lock and a removal, with nobody left to tell it', async () => {
  const [variables, port] = [{ CRABRIX_HOME: scratchFolder() }, `${await freePort()}`];
  const start = () => relayProcess(['--port', port], variables);
  const { url, child } = await start();
  const [ada, al] = [newClient({ relay: url }), newClient({ relay: url })];
  const [ended, locked] = [await ada.create({ name: 'Ended' }), await al.create({ name: 'Locked', files: FILES })];
  const away = [await gatedTypist(ended.link), await gatedTypist(locked.link), await gatedTypist(locked.link)];
  for (const { gate } of away) gate(false);
  await ada.endRoom();
  await al.remove(away[1]!.room.presence.self.id);
  for (const client of [ada, al]) client.close();
  await end(child);
  await start();

  const states = () =>
    away.map(({ room }: any) => room.connectionState.cause?.details?.reason ?? room.connectionState.name);
  for (const { gate } of away.slice(0, 2)) gate(true);
  await expect.poll(() => states().slice(0, 2)).toEqual(['ended', 'removed']);
  away[2]!.gate(true);
  await expect.poll(states).toEqual(['ended', 'removed', 'connected']);
  expect((await failure(joined(locked.link))).details.reason).toBe('locked');
  expect((await failure(joined(ended.link))).details.reason).toBe('ended');
  expect(await newClient().connect(locked.link, { creatorKey: locked.creatorKey })).toMatchObject({ locked: true });
});

test('a relay forgets the orders of expired rooms, and works without a folder that it can write', async () => {
  const ordersFolder = join(scratchFolder(), 'orders');
  mkdirSync(ordersFolder);
  writeFileSync(join(ordersFolder, 'expired'), '');
  utimesSync(join(ordersFolder, 'expired'), 1, 1);
  await (await startRoom({}, { ordersFolder })).ada.endRoom();
  const [kept] = readdirSync(ordersFolder);
  await startRelay({ ordersFolder });
  expect(readdirSync(ordersFolder)).toEqual([expect.stringMatching(/^[0-9a-f]{32}$/)]);

  const log: object[] = [];
  const { ada } = await startRoom({}, { ordersFolder: join(ordersFolder, kept!), log: (entry) => log.push(entry) });
  expect(await ada.endRoom()).toEqual({ ended: true });
  expect(log).toContainEqual(expect.objectContaining({ event: 'failed', part: 'orders', code: 'ENOTDIR' }));
});

test('showing the end of a room to the relay keeps no program running', async () => {
  const tap = await startTap((await startRelay()).port);
  const program = `
    const { Crabrix } = await import(${JSON.stringify(pathToFileURL(join(ROOT, 'dist', 'index.js')))});
    const crabrix = new Crabrix({ relay: '${tap.url}' });
    await crabrix.create({ name: 'Brief' });
    await crabrix.endRoom();
    for await (const _ of process.stdin);
    console.log('witnessed');`;
  const options = { env: environment(), timeout: 100_000 };
  const running = promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
  // The second socket has sent its request, and then the end.
  await expect.poll(() => tap.streams[1]?.toRelay.length ?? 0).toBeGreaterThan(1);
  running.child.stdin!.end();
  expect((await running).stdout).toBe('witnessed\n');
});
