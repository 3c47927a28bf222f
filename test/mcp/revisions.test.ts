import { createMcpServer } from '@crabrix/mcp';
import { TOOLS } from '@crabrix/tools';
import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { describe, expect, test, vi } from 'vitest';
import { HELLO, sharedEngine } from '../support/hosts.ts';
import { CACHE } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';
import { CURRENT, HOSTS, host } from './hosts.ts';

// So that the toolchain is in the cache before a server needs it.
sharedEngine();

const env = { CRABRIX_HOME: CACHE, CRABRIX_ENGINE: 'wasm' };
const CHECK = { target: 'self', operation: 'check', sourceRevision: 'latest' };
const REQUEST = { target: 'self', operations: ['check'] };

describe.for(HOSTS)('the official client, version $sdk over $over', (kind) => {
  test('lists the tools, edits, waits and is refused', async () => {
    const { ada, link } = await startRoom();
    const { client, call } = await host(kind);
    expect(client.getInstructions()).toContain('crabrix_connect');
    expect((await client.listTools()).tools).toHaveLength(TOOLS.length);
    const { revision, cursor } = await call('connect', { link });
    const changes = [{ path: 'util.rs', edits: [{ oldText: 'greet', newText: 'wave' }] }];
    await call('apply_changes', { expectedRevision: revision, changes });
    expect((await ada.read('util.rs')).text).toContain('wave');
    const [{ events }] = await Promise.all([call('status', { since: cursor, waitMs: 25_000 }), ada.say('Thanks')]);
    expect(events).toMatchObject([{ text: 'Thanks' }]);
    expect((await call('read_file', { path: 'none.rs' })).error.code).toBe('FILE_NOT_FOUND');
    expect(JSON.stringify(await call('runtime_start', CHECK))).toContain('--allow-run');
  });

  test("runs code on a person's yes only, and says so when no person answered", async () => {
    const answers = [
      { action: 'accept', content: {} },
      { action: 'accept', content: { allow: false } },
      { action: 'accept', content: { allow: true } },
    ];
    const answer = vi.fn((_question: any) => answers.shift());
    const { call } = await host(kind, { env, answer });
    await call('connect', { link: (await startRoom({ files: HELLO })).link });
    expect((await call('runtime_start', CHECK)).error).toMatchObject({
      message: expect.stringContaining('Nobody could be asked'),
      action: expect.stringContaining('--allow-run'),
    });
    expect(await call('runtime_request', REQUEST)).toMatchObject({
      state: 'denied',
      action: expect.stringContaining('declined'),
    });
    expect((await call('runtime_request', REQUEST)).state).toBe('granted');
    expect((await call('runtime_request', REQUEST)).state).toBe('granted');
    expect(answer).toHaveBeenCalledTimes(3);
    const { required, properties } = answer.mock.calls[0]![0].requestedSchema;
    expect([required, properties.allow.default]).toEqual([['allow'], undefined]);
  });
});

test.for([1, 2])('createMcpServer takes a transport of SDK version %i, and leaves the room with it', async (sdk) => {
  const { ada, link } = await startRoom();
  const [near, far]: any[] = (sdk === 1 ? InMemoryTransport : v2.InMemoryTransport).createLinkedPair();
  const onclose = vi.fn();
  await createMcpServer().connect(Object.assign(far, { onclose }));
  const info = { name: 'test', version: '1' };
  const client = sdk === 1 ? new Client(info) : new v2.Client(info, { versionNegotiation: { mode: { pin: CURRENT } } });
  await client.connect(near);
  await client.callTool({ name: 'crabrix_connect', arguments: { link } });
  await expect.poll(async () => (await ada.status()).participants.length).toBe(2);
  await client.close();
  await expect.poll(async () => (await ada.status()).participants.length).toBe(1);
  expect(onclose).toHaveBeenCalled();
});
