import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { VERSION } from '@crabrix/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, scratchFolder } from '../support/processes.ts';
import { startRoom } from '../support/rooms.ts';

function startBridge() {
  const env = { CRABRIX_HOME: scratchFolder() };
  const child = spawn(process.execPath, [join(ROOT, 'dist', 'bridge.js')], { env });
  onTestFinished(() => void child.kill());
  child.stdin.on('error', () => {});
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (request: object) => child.stdin.write(`${JSON.stringify(request)}\n`);
  const ask = async (request: object) => {
    send(request);
    return JSON.parse((await replies.next()).value);
  };
  return { child, send, ask, stderr: text(child.stderr), exited: once(child, 'exit') };
}

const OPEN = { id: 1, call: 'open', input: { protocol: 1 } };

async function inRoom() {
  const bridge = startBridge();
  await bridge.ask(OPEN);
  const room = await startRoom();
  await bridge.ask({ id: 2, call: 'connect', input: { link: room.link } });
  return { ...bridge, ...room };
}

test('a client of another protocol version is told so', async () => {
  const { ask } = startBridge();
  expect((await ask({ ...OPEN, input: { protocol: 2 } })).error.code).toBe('CLIENT_UPDATE_REQUIRED');
  expect(await ask(OPEN)).toEqual({ id: 1, result: { version: VERSION } });
});

test('refusals are worded for a library, not for a model', async () => {
  const { ask } = startBridge();
  await ask(OPEN);
  const { error } = await ask({ id: 2, call: 'status' });
  expect(error).toMatchObject({ code: 'NOT_CONNECTED', action: expect.not.stringContaining('crabrix_') });
  expect((await ask({ id: 3, call: 'nothing' })).error.code).toBe('INVALID_ARGUMENT');
});

test('a waiting call blocks no other, and can be cancelled', async () => {
  const { send, ask } = await inRoom();
  const { cursor } = (await ask({ id: 3, call: 'status' })).result;
  send({ id: 4, call: 'status', input: { since: cursor, waitMs: 25_000 } });
  expect((await ask({ id: 5, call: 'snapshot' })).id).toBe(5);
  expect(await ask({ id: 4, cancel: true })).toMatchObject({ id: 4, error: {} });
});

test('a request may arrive in pieces that split a character', async () => {
  const { child, ask } = await inRoom();
  const line = Buffer.from(`${JSON.stringify({ id: 3, call: 'read_file', input: { path: '🦀.rs' } })}\n`);
  const middle = line.indexOf('🦀') + 2;
  child.stdin.write(Buffer.concat([Buffer.from('{"id":4,"call":"status"}\n'), line.subarray(0, middle)]));
  await once(child.stdout, 'data');
  child.stdin.write(line.subarray(middle));
  expect((await ask({ id: 0, cancel: true })).id).toBe(4);
  expect((await ask({ id: 0, cancel: true })).error.message).toContain('🦀.rs');
});

test("Ctrl-C is its owner's business; the end of stdin makes it leave and exit", async () => {
  const { child, ask, ada, exited, stderr } = await inRoom();
  child.kill('SIGINT');
  expect((await ask({ id: 3, call: 'status' })).result.connected).toBe(true);
  child.stdin.end();
  expect([await exited, await stderr]).toEqual([[0, null], '']);
  await expect.poll(async () => (await ada.status()).participants).toHaveLength(1);
});

test.each(
  [
    ['is no request', '{"link":"secret\n', 'A line is not a bridge request.\n'],
    ['never ends', 'x'.repeat(33 << 20), 'A line is over 33554432 bytes.\n'],
  ].map(([name, line, complaint]) => ({ name, line, complaint })),
)('a line that $name ends the bridge, and is not repeated', async ({ line, complaint }) => {
  const { child, exited, stderr } = startBridge();
  child.stdin.write(line);
  expect([await exited, await stderr]).toEqual([[1, null], complaint]);
});
