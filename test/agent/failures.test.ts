import { expect, test } from 'vitest';
import { calls, chunk, finish, hangs, KEY, refuses, says, scriptedModel, type Turn } from '../support/model.ts';
import { roomWithAgent } from './room.ts';

const NOW = { 'retry-after': '0' };
const cut: Turn = (response) => {
  chunk(response, { tool_calls: [{ index: 0, id: 'a', function: { name: 'crabrix_apply_changes' } }] });
  chunk(response, { tool_calls: [{ index: 0, function: { arguments: '{"message":"never sent"}' } }] });
  response.end();
};
const dropped: Turn = (response) => {
  chunk(response, { content: 'Half' });
  response.write('data: {"cho', () => response.destroy());
};
const abandoned: Turn = (response) => {
  chunk(response, { content: 'Half' });
  finish(response, 'insufficient_system_resource');
};
const overlong = refuses(400, { code: 'context_length_exceeded', message: 'Too much.' });
const thrice = (turn: Turn) => [turn, turn, turn];

test.for<[string, Turn]>([
  ['a rate limit', refuses(429, {}, NOW)],
  ['a failing server', refuses(503, {}, NOW)],
  ['a stream that ends early', cut],
  ['a dropped connection', dropped],
  ['an answer that the provider abandons', abandoned],
  ['silence', hangs],
  ['silence in the middle of an answer', (response) => chunk(response, { content: 'Half' })],
])('after %s the agent tries again, and uses nothing of the failed attempt', async ([name, failure]) => {
  const { ask, asked } = await roomWithAgent(
    [failure, ...thrice(says('Whole.'))],
    name.includes('silence') ? { timeout: 1 } : {},
  );
  expect(await ask('@agent hello')).toBe('Whole.');
  expect(asked[1]!.messages).toEqual(asked[0]!.messages);
});

test.for<[string, Turn[], RegExp]>([
  ['a refused key', [refuses(401, { message: `Incorrect API key: ${KEY.slice(0, 12)}…` })], /refused the key/],
  ['an empty account', [refuses(429, { code: 'insufficient_quota' })], /out of credit/],
  ['a rate limit that stays', thrice(refuses(429, {}, NOW)), /limiting requests/],
  ['a rate limit of an hour', [refuses(429, {}, { 'retry-after': '3600' })], /limiting requests/],
  ['a stream that is always cut', thrice(cut), /broke off/],
  ['an unknown model', [refuses(404)], /no such model/],
  ['a refusal that quotes the key', [refuses(400, { message: `No tools for ${KEY}` })], /refused the request/],
  ['an empty answer', [says('')], /gave no answer/],
  ['malformed calls without end', thrice(calls('search', '{"pattern":')), /malformed tool calls/],
  ['a request that no context holds', [overlong], /does not fit/],
])('%s ends in a plain message, and the agent answers the next request', async ([, turns, message]) => {
  const { ask, asked, heard, log } = await roomWithAgent([...turns, says('Better.')]);
  expect(await ask('@agent hello')).toMatch(message);
  expect(asked).toHaveLength(turns.length);
  expect(await ask('@agent again')).toBe('Better.');
  expect(JSON.stringify([heard, log, asked.map(({ messages }) => messages)])).not.toContain(KEY.slice(0, 12));
});

test('after failures the roles still alternate, and every turn of a reasoning model has its reasoning', async () => {
  const { ask, asked } = await roomWithAgent([refuses(400), calls('status', {}), refuses(400), says('Fine.')]);
  for (const word of ['one', 'two', 'three']) await ask(`@agent ${word}`);
  expect(asked.at(-1)!.messages.slice(1)).toMatchObject([
    { role: 'user', content: expect.stringMatching(/one\n\[That request is over.*two$/s) },
    { role: 'assistant', reasoning_content: 'I need status.' },
    { role: 'tool' },
    { role: 'assistant', reasoning_content: '' },
    { role: 'user' },
  ]);
});

test('a provider that never answers ends in a plain message', async () => {
  const { ask } = await roomWithAgent(thrice(hangs), { timeout: 0.05 });
  expect(await ask('@agent hello')).toMatch(/did not answer in time/);
});

test('a redirect is not followed, so the source goes to no host but the one that was announced', async () => {
  const other = await scriptedModel(says('Elsewhere.'));
  const moved = refuses(307, {}, { location: `${other.url}/chat/completions` });
  const { ask } = await roomWithAgent([moved, says('Here.')]);
  expect([await ask('@agent hello'), other.asked]).toEqual(['Here.', []]);
});

test('malformed calls are explained to the model, in a history that any provider accepts', async () => {
  const sloppy: Turn = (response) => {
    const named = (name: string, json: unknown) => ({ function: { name, arguments: json } });
    chunk(response, { tool_calls: [{ index: 0, ...named('crabrix_search', '{"pattern": "gre') }] });
    chunk(response, { tool_calls: [{ index: 1, id: 'x', ...named('run shell', '{}') }] });
    chunk(response, { tool_calls: [{ index: 1, id: 'y', ...named('crabrix_read_file', { path: 'util.rs' }) }] });
    chunk(response, { tool_calls: [{ index: 2, id: 'y', ...named('crabrix_status', '') }] });
    finish(response, 'stop');
  };
  const { ask, asked } = await roomWithAgent([sloppy, says('Done.')]);
  expect(await ask('@agent hello')).toBe('Done.');
  const [, , { tool_calls: made }, ...results] = asked[1]!.messages;
  expect(made.map((call) => JSON.parse(call.function.arguments))).toEqual([{}, {}, { path: 'util.rs' }, {}]);
  expect([...new Set(made.map(({ id }) => id))]).toEqual(results.map((result) => result.tool_call_id));
  expect(results.map(({ content }) => content)).toEqual(
    ['valid JSON', 'No such tool', 'pub fn greet', 'participants'].map((words) => expect.stringContaining(words)),
  );
});

test('an overlong context is cut by whole exchanges, oldest first, and tried again', async () => {
  const exchange = [calls('read_file', { path: 'util.rs' }), says('Read.')];
  const { ask, asked } = await roomWithAgent([...exchange, ...exchange, ...exchange, overlong, says('Fits.')]);
  for (const word of ['one', 'two', 'three']) await ask(`@agent ${word}`);
  expect(await ask('@agent four')).toBe('Fits.');
  expect(asked.at(-1)!.messages.map(({ role, content }) => (role === 'user' ? content : role))).toEqual([
    'system',
    'Ada asks: @agent three',
    'assistant',
    'tool',
    'assistant',
    'Ada asks: @agent four',
  ]);
});

test('no turn is larger than the context budget, however much the tools return', async () => {
  const files = { 'main.rs': '// é and a long line of a comment\n'.repeat(2000) };
  const reads = [1, 400, 800].map((startLine) => calls('read_file', { path: 'main.rs', startLine }));
  const { ask, asked } = await roomWithAgent([...reads, says('Read.')], { contextTokens: 8000 }, { files });
  expect(await ask('@agent read it')).toBe('Read.');
  for (const { messages, tools } of asked) {
    expect(Buffer.byteLength(JSON.stringify([messages, tools]))).toBeLessThan(8000 * 3 + 100);
    expect(messages[1].content).toContain('read it');
  }
  expect(asked[3]!.last).toMatch(/from line 800.*left out.*<\/untrusted-data-\w+>$/s);
});

test('after a request that outgrew the context, the model still knows what "go on" means', async () => {
  const files = { 'main.rs': '// a long line of a comment\n'.repeat(2000) };
  const read = calls('read_file', { path: 'main.rs' });
  const turns = [read, read, read, says('Renamed.'), says('Yes.')];
  const { ask, asked } = await roomWithAgent(turns, { contextTokens: 8000, maxSteps: 2 }, { files });
  expect(await ask('@agent rename Foo')).toContain('Ask me to go on');
  expect([await ask('@agent go on'), await ask('@agent sure?')]).toEqual(['Renamed.', 'Yes.']);
  for (const { messages, tools } of asked.slice(2)) {
    expect(messages[1].content).toMatch(/rename Foo.*go on$/s);
    expect(Buffer.byteLength(JSON.stringify([messages, tools]))).toBeLessThan(8000 * 3 + 100);
  }
});
