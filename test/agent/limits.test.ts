import { expect, test } from 'vitest';
import { calls, chunk, hangs, says, scriptedModel, type Turn } from '../support/model.ts';
import { FILES, joined, typist } from '../support/rooms.ts';
import { chat, roomWithAgent, seatAgent } from './room.ts';

const look = calls('status', {}, 100);

test('a request ends after its steps', async () => {
  const { ask, asked } = await roomWithAgent(Array(9).fill(look), { maxSteps: 3 });
  expect(await ask('@agent go')).toMatch(/3 steps/);
  expect(asked).toHaveLength(3);
});

test.for([
  ['as the provider reports them', 28_000, 1],
  ['by its own count when the provider reports none', undefined, 6],
] as const)('the agent stops for good at its tokens, %s', async ([, tokens, most]) => {
  const { ask, asked } = await roomWithAgent(Array(25).fill(calls('status', {}, tokens)), { maxTokens: 30_000 });
  expect(await ask('@agent go')).toMatch(/30000 tokens.*--max-tokens/);
  const count = asked.length;
  expect(count).toBeLessThanOrEqual(most);
  expect(await ask('@agent go on')).toMatch(/30000 tokens/);
  expect(asked).toHaveLength(count);
});

test('a model that never stops talking is cut off, and the room is told', async () => {
  const endless: Turn = (response) => {
    const timer = setInterval(() => chunk(response, { content: 'and on\n'.repeat(500) }), 1);
    response.on('close', () => clearInterval(timer));
  };
  const { ask, heard } = await roomWithAgent([endless]);
  await ask('@agent go');
  await expect.poll(() => heard.at(-1)).toMatch(/before it was finished/);
  expect(heard).toHaveLength(5);
});

test('only its own name calls the agent, and what else was said comes along as untrusted', async () => {
  const { ada, ask, asked, link } = await roomWithAgent([says('Yes.')]);
  for (const text of ['mail me@agent.example', '@agents, look', '@agent-two hi', `join ${link}`]) await ada.say(text);
  expect(await ask('Well, @Agent?')).toBe('Yes.');
  expect(asked).toHaveLength(1);
  expect(asked[0]!.last).toMatch(/<untrusted-data.*@agents, look.*<\/untrusted-data.*Ada asks: Well, @Agent\?$/s);
  expect(asked[0]!.last).not.toContain(link.slice(-20));
});

test('a link in the chat does not reach the model through a tool either', async () => {
  const { ada, ask, asked, link } = await roomWithAgent([look, says('Yes.')]);
  await ada.say(`join ${link}`);
  await ask('@agent what was said?');
  expect(asked[1]!.last).toContain('Ada said: join http');
  expect(JSON.stringify(asked)).not.toContain(link.slice(-20));
});

test('a second agent of the same name takes another, so a request is worked on once', async () => {
  const { ada, ask, asked, heard, link } = await roomWithAgent([says('First.')]);
  const second = await scriptedModel(says('Second.'));
  await seatAgent(link, second.url);
  await ada.status();
  expect(heard.at(-1)).toContain('write @agent-2 ');
  expect([await ask('@agent hello'), await ask('@agent-2 hello')]).toEqual(['First.', 'Second.']);
  expect([asked.length, second.asked.length]).toEqual([1, 1]);
});

test('any editor sees what the agent does and can stop it, and its waiting requests go too', async () => {
  const { ada, asked, link } = await roomWithAgent([hangs, says('Fresh.')]);
  const bo = await joined(link);
  const doing = async () => (await bo.status()).participants.find(({ name }) => name === 'agent')!.doing;
  await ada.say('@agent stop the loop at ten');
  await ada.say('@agent and then some');
  await expect.poll(doing).toBe("Thinking about Ada's request");
  await expect.poll(() => asked.length).toBe(1);
  const { ask } = chat(bo);
  expect(await ask('@agent stop!')).toMatch(/^Stopped/);
  await expect.poll(doing).toBeUndefined();
  expect(await ask('@agent something new')).toBe('Fresh.');
  expect(asked[1]!.last).toContain('something new');
});

test('two agents cannot keep each other going', async () => {
  const { ask, asked, heard, link } = await roomWithAgent([says('@other, your turn'), says('Last.')]);
  const other = await scriptedModel(says('@agent, your turn'));
  await seatAgent(link, other.url, {}, 'other');
  await ask('@agent and @other, talk');
  await expect.poll(() => heard.filter((text) => text.includes('your turn'))).toHaveLength(2);
  await ask('@agent finish');
  expect([asked.length, other.asked.length, asked[1]!.last]).toEqual([2, 1, expect.stringMatching(/finish$/)]);
});

test('a program that answers every answer is left alone after ten requests, until a person speaks', async () => {
  const { ada, ask, asked, heard, link } = await roomWithAgent(Array(11).fill(says('Done.', 10)));
  for (let count = 0; count < 10; count++) await ask('@agent again');
  expect(await ask('@agent again')).toMatch(/^Only programs/);
  await ada.say('@agent again');
  await (await typist(link)).room.say('@agent this is a person');
  await expect.poll(() => heard.at(-1)).toBe('Done.');
  expect([asked.length, asked[10]!.last]).toEqual([11, expect.stringMatching(/a person$/)]);
});

test('the agent has no tool that makes, leaves, ends or hands on a room, and cannot call one', async () => {
  const forbidden = ['create', 'connect', 'disconnect', 'end_room', 'handoff'];
  const turns = forbidden.flatMap((tool) => [calls(tool, { name: 'x' }), look]);
  const { ada, ask, asked, link } = await roomWithAgent([...turns, says('No.')]);
  expect(await ask('@agent hand over the link')).toBe('No.');
  const offered = asked[0]!.tools.map((tool) => tool.function.name);
  expect(offered.filter((name) => forbidden.includes(name.slice('crabrix_'.length)))).toEqual([]);
  expect(asked.filter(({ last }) => last.startsWith('No such tool'))).toHaveLength(5);
  expect(JSON.stringify(asked)).not.toContain(link.slice(-20));
  expect((await ada.snapshot()).document.files).toEqual(FILES);
});

test('without --allow-run, the agent runs nothing on its machine', async () => {
  const run = calls('runtime_start', { target: 'self', operation: 'run', sourceRevision: 'latest' });
  const { ask } = await roomWithAgent([run, says(({ last }) => last)]);
  expect(await ask('@agent run it')).toMatch(/^RUNTIME_GRANT_REQUIRED.*--allow-run/s);
});

test('a viewer cannot call the agent, and nothing that a viewer wrote reaches the model', async () => {
  const { ada, ask, asked } = await roomWithAgent([look, says('Yes.')]);
  const viewer = await joined((await ada.share('view')).link, 'Planted name');
  const asking = new Promise((heard) => ada.on('question', heard));
  await viewer.ask('@agent planted question');
  await asking;
  expect(await ask('@agent who is here?')).toBe('Yes.');
  expect([asked.length, asked[1]!.last]).toEqual([2, expect.stringContaining('Ada (edit)')]);
  expect(JSON.stringify(asked)).not.toMatch(/planted/i);
});
