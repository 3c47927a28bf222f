import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { environment } from './commands.ts';
import { CLI } from './processes.ts';
import { CACHE } from './programs.ts';

export interface Asked {
  model: string;
  messages: any[];
  tools: any[];
  headers: IncomingHttpHeaders;
  /** The content of the last message: a request, or a tool's result. */
  last: string;
}

/** One answer of the scripted model. */
export type Turn = (response: ServerResponse, asked: Asked) => unknown;

export const KEY = 'sk-test-0123456789abcdef';

/** A crate whose one test fails. */
export const BROKEN = {
  'Cargo.toml': '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
  'src/lib.rs':
    'pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[test]\nfn adds() {\n    assert_eq!(add(2, 2), 4);\n}\n',
};

export function chunk(response: ServerResponse, delta: object, finish: string | null = null) {
  if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finish }] })}\n\n`);
}

export function finish(response: ServerResponse, reason: string, tokens?: number) {
  chunk(response, {}, reason);
  if (tokens) response.write(`data: ${JSON.stringify({ choices: [], usage: { total_tokens: tokens } })}\n\n`);
  response.end('data: [DONE]\n\n');
}

export const says =
  (text: string | ((asked: Asked) => string), tokens?: number): Turn =>
  (response, asked) => {
    for (const content of (typeof text === 'string' ? text : text(asked)).split(/(?<= )/)) chunk(response, { content });
    finish(response, 'stop', tokens);
  };

let callCount = 0;

/** The arguments stream in small pieces, as a real model's do. A string is sent as it is. */
export const calls =
  (tool: string, input: object | string | ((asked: Asked) => object | Promise<object>), tokens?: number): Turn =>
  async (response, asked) => {
    const given = typeof input === 'function' ? await input(asked) : input;
    chunk(response, { reasoning_content: `I need ${tool}.` });
    const named = { id: `call_${++callCount}`, type: 'function', function: { name: `crabrix_${tool}` } };
    chunk(response, { tool_calls: [{ index: 0, ...named }] });
    for (const piece of (typeof given === 'string' ? given : JSON.stringify(given)).match(/.{1,16}/gs) ?? []) {
      chunk(response, { tool_calls: [{ index: 0, function: { arguments: piece } }] });
    }
    finish(response, 'tool_calls', tokens);
  };

export const refuses =
  (status: number, error: object = {}, headers: object = {}): Turn =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify({ error }));

export const hangs: Turn = () => {};

export const revisionIn = ({ last }: Asked) => /^revision (\w+)/.exec(last)![1];

/** Finds and fixes the fault in `BROKEN`, runs the tests, and reports what the tool told it. */
export const fixing = (beforeEdit: () => unknown = () => {}): Turn[] => [
  calls('search', { pattern: 'fn add(', context: 2 }),
  calls('apply_changes', async (asked) => {
    await beforeEdit();
    const changes = [{ path: /^\S+\.rs$/m.exec(asked.last)![0], edits: [{ oldText: 'a - b', newText: 'a + b' }] }];
    return { expectedRevision: revisionIn(asked), changes };
  }),
  calls('runtime_start', { target: 'self', operation: 'test', sourceRevision: 'latest' }),
  says(({ last }) => `add subtracted. Now: ${/\d+ passed/.exec(last)?.[0] ?? last}`),
];

/** An OpenAI-compatible endpoint on loopback that plays `turns` in order. */
export async function serveModel(turns: Turn[]) {
  const asked: Asked[] = [];
  const server = createServer(async (request, response) => {
    const { headers, url } = request;
    if (url === '/v1/models') {
      if (headers.authorization !== `Bearer ${KEY}`) return refuses(401)(response, {} as Asked);
      const data = [{ id: 'scripted' }, { id: 'other' }];
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ data }));
    }
    if (url !== '/v1/chat/completions') return response.writeHead(404).end();
    const body: any = await json(request);
    asked.push({ ...body, headers, last: body.messages.at(-1).content });
    return (turns.shift() ?? refuses(400, { message: 'The script has ended.' }))(response, asked.at(-1)!);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { url, asked, turns, close: () => server.close().closeAllConnections() };
}

/** The same, until the test ends. */
export async function scriptedModel(...turns: Turn[]) {
  const { close, ...model } = await serveModel(turns);
  onTestFinished(close);
  return model;
}

/** `crabrix agent` in a room, once it listens. */
export async function agentProcess(link: string, url: string, ...args: string[]) {
  const env = environment({ CRABRIX_LINK: link, OPENAI_API_KEY: KEY, CRABRIX_HOME: CACHE });
  const child = spawn(process.execPath, [CLI, 'agent', '--model', 'scripted', '--base-url', url, ...args], { env });
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (log += data));
  await expect.poll(() => log).toMatch(/Every editor can spend|Next: /);
  expect(log).toContain('Ctrl-C leaves');
  return { child, log: () => log };
}
