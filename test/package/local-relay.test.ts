import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { run, succeed } from '../support/commands.ts';
import { mcpClient } from '../support/processes.ts';
import { joined } from '../support/rooms.ts';
import { installedTarball, newUser } from './installation.ts';

const { cli } = installedTarball();
const ROOM = { name: 'Local', files: { 'main.rs': 'fn main() {}\n' } };

const relayStatus = async (env) =>
  JSON.parse(await succeed(process.execPath, [cli, 'relay', 'status', '--json'], { env }));

test('simultaneous first starts give one relay, which holds every room', async () => {
  const env = await newUser();
  const agents = await Promise.all(Array.from({ length: 4 }, () => mcpClient([], { cli, env })));
  const rooms = await Promise.all(agents.map(({ call }) => call('create', ROOM)));
  expect(rooms.map(({ link }) => new URL(link).port)).toEqual(Array(4).fill(env.CRABRIX_PORT));
  expect(await relayStatus(env)).toMatchObject({ rooms: 4, stoppable: true });
});

test('the relay outlives a creator that is killed, and `relay stop` ends it', async () => {
  const env = await newUser();
  const { call, client, transport } = await mcpClient([], { cli, env });
  const { link, reach } = await call('create', ROOM);
  const gone = new Promise((resolve) => Object.assign(client, { onclose: resolve }));
  process.kill(transport.pid, 'SIGKILL');
  await gone;

  expect(reach).toBe('this-machine');
  expect((await (await joined(link)).snapshot()).document.files).toEqual(ROOM.files);
  await succeed(process.execPath, [cli, 'relay', 'stop'], { env });
  await expect(fetch(link)).rejects.toThrow();
});

test.for([
  ['a web server', '<html>', /^RELAY_UNAVAILABLE: Another program.*\nNext: .*CRABRIX_PORT/],
  ['a JSON service', 'null', /^RELAY_UNAVAILABLE: Another program.*\nNext: .*CRABRIX_PORT/],
  ['another version', '{"service":"crabrix","protocol":999}', /^CLIENT_UPDATE_REQUIRED: .*\nNext: .*relay stop/],
] as const)('%s on the port gives a clear error, and is sent nothing', async ([, answer, complaint]) => {
  const env = await newUser();
  const asked = new Set();
  const server = createServer(({ url }, response) => asked.add(url) && response.end(answer));
  await once(server.listen(Number(env.CRABRIX_PORT), '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  const { error } = await (await mcpClient([], { cli, env })).call('create', ROOM);
  expect(`${error.code}: ${error.message}\nNext: ${error.action}`).toMatch(complaint);
  const { status, stderr } = await run(process.execPath, [cli, 'share'], { env });
  expect([status, stderr]).toEqual([2, expect.stringMatching(complaint)]);
  expect([...asked]).toEqual(['/meta/health']);
});
