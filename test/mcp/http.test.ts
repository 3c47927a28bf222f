import { once } from 'node:events';
import { statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crabrix } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { startRoom } from '../support/rooms.ts';
import { host, httpServer } from './hosts.ts';

const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };

/** Not `fetch`, which would not send another Host. */
async function statusOf(
  url: string,
  given: object,
  body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params }),
) {
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...given };
  const [response] = await once(request(url, { method: 'POST', headers }).end(body), 'response');
  response.destroy();
  return response.statusCode;
}

test('over HTTP, only a request with the token, for loopback and from no other site gets in', async () => {
  const { url, token, tokenFile, headers } = await httpServer();
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  expect(statSync(tokenFile).mode & 0o077).toBe(0);
  expect(await statusOf(url, headers)).toBe(200);
  for (const wrong of [
    {},
    { authorization: 'Bearer ' },
    { authorization: token },
    { authorization: `Bearer ${token}x` },
  ]) {
    expect(await statusOf(url, wrong)).toBe(401);
  }
  for (const foreign of [{ host: 'evil.test' }, { origin: 'https://evil.test' }, { origin: 'null' }]) {
    expect(await statusOf(url, { ...headers, ...foreign })).toBe(403);
  }
  expect(await statusOf(url.replace('/mcp', '/'), headers)).toBe(404);
  expect(await statusOf(url, { ...headers, 'mcp-session-id': 'gone' })).toBe(404);
  expect(await statusOf(url, headers, '{')).toBe(400);
});

test('all hosts of one HTTP server are one participant, which leaves when the server is stopped', async () => {
  const { ada, link } = await startRoom();
  const server = await httpServer();
  const first = await host({ sdk: 1, over: 'http' }, {}, server);
  const { revision } = await first.call('connect', { link });
  await first.client.transport.terminateSession();
  const second = await host({ sdk: 2, over: 'http' }, {}, server);
  expect(await second.call('status')).toMatchObject({ revision, participants: { length: 2 } });
  second.call('status', { waitMs: 25_000 }).catch(() => {});
  server.child.kill('SIGTERM');
  expect((await once(server.child, 'exit'))[0]).toBe(0);
  await expect.poll(async () => (await ada.status()).participants.length).toBe(1);
});

test('a taken port, an empty token file and a port without --http each get a next step', async () => {
  const { url, tokenFile } = await httpServer();
  const empty = join(scratchFolder(), 'empty');
  writeFileSync(empty, '\n');
  const failure = async (...args: string[]) => (await crabrix(['mcp', ...args])).stderr;
  expect(await failure('--http', '--port', new URL(url).port, '--token-file', tokenFile)).toMatch(
    /EADDRINUSE.*--port/s,
  );
  expect(await failure('--http', '--port', '0', '--token-file', empty)).toMatch(/one word.*Next: /s);
  expect(await failure('--port', '0')).toContain('go with --http');
});
