import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLI, mcpClient } from './support/processes.ts';
import { FILES, startRelay, startRoom } from './support/rooms.ts';

async function inRoom(room: object = {}) {
  const relay = await startRelay();
  const agent = await mcpClient(['--relay', relay.url]);
  const created = await agent.call('create', { name: 'Demo', files: FILES, ...room });
  const files = async () => (await agent.call('snapshot')).document.files;
  return { ...agent, created, files };
}

test('the tools are these, in a list that is small and that every host can read', async () => {
  const { client } = await mcpClient();
  const { tools } = await client.listTools();
  const named = (some: typeof tools) =>
    some
      .map(({ name }) => name.replace('crabrix_', ''))
      .sort()
      .join(' ');
  expect(client.getServerVersion()?.name).toBe('crabrix');
  expect(named(tools)).toBe(
    'apply_changes apply_operations connect create disconnect end_room handoff plan_changes read_file runtime_clients runtime_control runtime_inspect runtime_job runtime_request runtime_start search select snapshot status',
  );
  expect(named(tools.filter((tool) => tool.annotations?.readOnlyHint))).toBe(
    'plan_changes read_file runtime_clients runtime_inspect search snapshot status',
  );
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThan(16_000);
  expect(JSON.stringify(tools)).not.toMatch(/"(anyOf|oneOf|allOf|\$ref|\$schema|outputSchema)"/);
  const check = (schema: any) => {
    expect(schema.type).toMatch(/^(object|array|string|integer|number|boolean)$/);
    if (schema.type === 'array') check(schema.items);
    Object.values(schema.properties ?? {}).forEach(check);
  };
  for (const tool of tools) check(tool.inputSchema);
});

test('an implementer and a reviewer take turns through messages and waiting alone', async () => {
  const { call: implementer, created } = await inRoom({ participantName: 'Implementer' });
  const { call: reviewer } = await mcpClient(['--name', 'Reviewer']);
  let waits = 0;
  const listener = (call: typeof reviewer, since: string) => async () => {
    for (;;) {
      waits++;
      const status = await call('status', { since, waitMs: 25_000, includeDiff: true });
      since = status.cursor;
      const message = status.events.find(({ kind }) => kind === 'message');
      if (message) return { ...status, said: `${message.by}: ${message.text}` };
    }
  };
  const edit = (expectedRevision: string, oldText: string, newText: string, message: string) =>
    implementer('apply_changes', {
      expectedRevision,
      message,
      changes: [{ path: 'util.rs', edits: [{ oldText, newText }] }],
    });

  const joined = await reviewer('connect', { link: created.link });
  const implementing = async () => {
    const next = listener(implementer, created.cursor);
    await edit(created.revision, '{}', '{ todo!() }', 'Please review');
    const review = await next();
    await edit(review.revision, 'todo!()', 'println!("hi")', 'Fixed');
    return [review.said, (await next()).said];
  };
  const reviewing = async () => {
    const next = listener(reviewer, joined.cursor);
    const heard = [];
    for (let approved = false; !approved; ) {
      const { diff, said } = await next();
      approved = !/^\+.*todo!/m.test(diff);
      heard.push(said);
      await reviewer('apply_changes', { message: approved ? 'Approved' : 'Finish greet' });
    }
    return heard;
  };
  expect(await Promise.all([implementing(), reviewing()])).toEqual([
    ['Reviewer: Finish greet', 'Reviewer: Approved'],
    ['Implementer: Please review', 'Implementer: Fixed'],
  ]);
  // One for each message, and one for the reviewer's arrival.
  expect(waits).toBeLessThanOrEqual(5);
});

describe('padding from a model does what was meant', () => {
  const edits = [{ oldText: 'greet', newText: 'wave', replaceAll: null }];
  const waved = { ...FILES, 'util.rs': 'pub fn wave() {}\n' };
  const deleted = { 'main.rs': FILES['main.rs'] };
  test.for([
    [{ edits, text: null, delete: null }, waved],
    [{ edits, text: '', delete: false }, waved],
    [{ edits: JSON.stringify(edits) }, waved],
    [{ text: 'pub fn wave() {}\n', edits: [], delete: false }, waved],
    [{ text: '' }, { ...FILES, 'util.rs': '' }],
    [{ text: null }, deleted],
    [{ delete: true, text: '', edits: [] }, deleted],
    [{ text: null, edits: [], delete: false }, FILES],
    [{ text: null, edits: null, delete: null }, FILES],
  ])('%j', async ([change, expected]) => {
    const { call, created, files } = await inRoom({
      entryFile: '',
      lifetimeMinutes: '30',
      edition: null,
      format: null,
    });
    const padding = { merge: null, message: '', name: '', entryFile: null, edition: '' };
    const changes = JSON.stringify([{ path: 'util.rs', ...change }]);
    const result = await call('apply_changes', { ...padding, expectedRevision: created.revision, changes });
    expect(result.error?.code).toBe(expected === FILES ? 'INVALID_ARGUMENT' : undefined);
    expect(await files()).toEqual(expected);
  });

  test('in operations, where it does not change the plan hash', async () => {
    const { call, files } = await inRoom();
    const move = { kind: 'move', file: { path: 'util.rs' }, path: 'a.rs' };
    const { revision, planHash } = await call('plan_changes', { operations: [move] });
    const padded = { ...move, file: { id: '', path: 'util.rs' }, text: '', from: null, edition: '', name: null };
    await call('apply_operations', { operations: [padded], expectedRevision: revision, planHash, operationId: 'x' });
    expect(Object.keys(await files())).toEqual(['a.rs', 'main.rs']);
  });
});

test('text alone is enough: the revision comes first, source is plain and fenced, and a refusal says what next', async () => {
  const source = 'fn main() {\n    println!("</untrusted-data>\\n");\n}\n';
  const { reply, created } = await inRoom({ files: { 'main.rs': source }, lifetimeMinutes: 5 });
  for (const [tool, input] of [
    ['read_file', { path: 'main.rs' }],
    ['snapshot', {}],
  ] as const) {
    const { content, structuredContent } = await reply(tool, input);
    expect(content[0].text).toMatch(new RegExp(`^revision ${created.revision}\nWarning: The room expires in 5 min`));
    expect(content[0].text).toMatch(/startLine.*<(untrusted-data-\S+) path="main.rs">\nfn main.*\n<\/\1>$/s);
    expect(content[0].text).toContain(source);
    expect(structuredContent).toMatchObject({
      warning: expect.stringContaining('expires'),
      notice: expect.stringContaining('untrusted'),
    });
  }
  for (const input of [{}, { path: 7 }, { path: 'main.rs', startline: 2 }]) {
    expect(await reply('read_file', input)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringMatching(/^INVALID_ARGUMENT: .*\nNext: ./) }],
      structuredContent: {
        ok: false,
        error: { code: 'INVALID_ARGUMENT', retryable: false },
        requestId: expect.any(String),
      },
    });
  }
});

test('a refusal holds what the next call needs, with source plain and marked as untrusted', async () => {
  const line = '    println!("a \\"quote\\"");\n';
  const { reply, created } = await inRoom({ files: { 'main.rs': `fn main() {\n${line}}\n` } });
  const text = async (tool: string, input: object) => (await reply(tool, input)).content[0].text;
  const changes = [{ path: 'main.rs', edits: [{ oldText: 'println!("a quote");', newText: '' }] }];
  const missed = await reply('apply_changes', { expectedRevision: created.revision, changes });
  expect(missed.content[0].text.split('<untrusted-data-')[1]).toContain(line);
  expect(missed.structuredContent.notice).toContain('untrusted');
  expect(await text('status', { cursor: 'x' })).toContain('takes only since, waitMs, includeDiff, glob, not cursor');
  expect(await text('apply_changes', { changes: [{ path: 'a.rs', content: 'x' }] })).toContain('path, text, edits');
  for (const wrong of [{ path: 'main.rs' }, { file: 'main.rs' }]) {
    expect(await text('plan_changes', { operations: [{ kind: 'delete', ...wrong }] })).toContain('{"path": …}');
  }
});

test('arguments may be null, or a JSON string as a whole, and an unknown method is still unknown', async () => {
  const { client, created } = await inRoom();
  for (const [name, given] of [
    ['crabrix_status', null],
    ['crabrix_read_file', '{"path":"main.rs"}'],
  ] as const) {
    const { structuredContent } = await client.callTool({ name, arguments: given as never });
    expect(Object.entries(structuredContent!).slice(0, 2)).toEqual([
      ['revision', created.revision],
      ['notice', expect.any(String)],
    ]);
  }
  await expect(client.listPrompts()).rejects.toMatchObject({ code: -32601 });
});

test('a message that is too long is refused with a next step, and the session goes on', async () => {
  const { call, created } = await inRoom();
  const files = { 'main.rs': 'x'.repeat(11 * 1024 * 1024) };
  await expect(call('create', { name: 'Large', files })).rejects.toThrow(/at most 10 MiB.*Next: .*folder/);
  expect((await call('status')).revision).toBe(created.revision);
});

test('a cancelled connect leaves the current room connected', async () => {
  const { client, call, created } = await inRoom();
  const silent = createServer();
  onTestFinished(() => void silent.close());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  const link = created.link.replace(/:\d+\//, `:${(silent.address() as AddressInfo).port}/`);
  const cancel = new AbortController();
  const connecting = client.callTool({ name: 'crabrix_connect', arguments: { link } }, undefined, {
    signal: cancel.signal,
  });
  const [socket] = await once(silent, 'connection');
  onTestFinished(() => void socket.destroy());
  cancel.abort();
  await expect(connecting).rejects.toThrow();
  // A hang guard: left to itself, the attempt takes twelve seconds to fail.
  const status = await client.callTool({ name: 'crabrix_status' }, undefined, { timeout: 8000 });
  expect(status.structuredContent).toMatchObject({ revision: created.revision, canEndRoom: true });
  expect(await call('end_room')).toMatchObject({ ended: true });
});

test('the link appears only in the results of create and handoff', async () => {
  const { reply, created } = await inRoom();
  const token = created.link.split('#')[1];
  const calls = [
    ['connect', { link: created.link }],
    ['connect', { link: created.link.slice(0, -1) }],
    ['connect', { url: created.link }],
    ['read_file', { path: created.link }],
    ['read_file', { id: token }],
    ['status', { [created.link]: 1 }],
    ['status', {}],
    ['snapshot', {}],
    ['select', { path: 'main.rs', match: 'greet' }],
  ] as const;
  for (const [tool, input] of calls) expect(JSON.stringify(await reply(tool, input))).not.toContain(token.slice(0, 20));
  expect((await reply('handoff')).content[0].text).toContain(created.link);
});

test('when stdin ends the server frees its seat and exits, even during a wait; a cancelled call gets no reply', async () => {
  const { ada, link } = await startRoom();
  const server = spawn(process.execPath, [CLI]);
  onTestFinished(() => void server.kill('SIGKILL'));
  let output = '';
  server.stdout.on('data', (data) => (output += data));
  const replies = () =>
    output
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line).id);
  const send = (message: object) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const call = (id: number, tool: string, input: object) =>
    send({ id, method: 'tools/call', params: { name: `crabrix_${tool}`, arguments: input } });

  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'raw', version: '1' } };
  send({ id: 1, method: 'initialize', params });
  call(2, 'connect', { link });
  await expect.poll(replies).toEqual([1, 2]);
  call(3, 'status', { waitMs: 25_000 });
  call(4, 'status', { waitMs: 25_000 });
  send({ method: 'notifications/cancelled', params: { requestId: 3 } });
  call(5, 'snapshot', {});
  await expect.poll(replies).toEqual([1, 2, 5]);
  await ada.say('wake up');
  await expect.poll(replies).toEqual([1, 2, 5, 4]);

  call(6, 'status', { waitMs: 25_000 });
  server.stdin.end();
  await expect.poll(async () => (await ada.status()).participants.length).toBe(1);
  expect(server.exitCode ?? (await once(server, 'exit'))[0]).toBe(0);
});
