import { once } from 'node:events';
import { endpointOf } from '@crabrix/agent';
import { expect, test } from 'vitest';
import { crabrix } from '../support/commands.ts';
import { agentProcess, calls, KEY, says, scriptedModel } from '../support/model.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';
import { chat } from './room.ts';

const RUN = calls('runtime_start', { target: 'self', operation: 'run', sourceRevision: 'latest' });

describeWith(['bwrap', 'rustc'], 'with --allow-run', () => {
  test('the room is told of the provider and the runs, and the key reaches the provider alone', async () => {
    const main = 'fn main() { println!("ran {:?} {:?}", std::env::vars().collect::<Vec<_>>(), std::env::args()); }';
    const { ada, link } = await startRoom({ files: { 'main.rs': main } });
    const { url, asked } = await scriptedModel(
      RUN,
      says(({ last }) => last),
    );
    const { heard, ask } = chat(ada);
    const { child, log } = await agentProcess(link, url, '--allow-run', '--name', 'Crab', '--engine', 'native');
    await expect.poll(() => heard[0]).toMatch(/@Crab.*scripted at 127\.0\.0\.1:\d+.*Any editor can make me run/);
    expect(await ask('@crab run it')).toContain('ran [');
    expect(asked[0]!.headers.authorization).toBe(`Bearer ${KEY}`);
    expect(log()).toContain('--allow-run covers every editor');
    expect(JSON.stringify([await ada.status(), log()])).not.toContain(KEY);
    await ada.endRoom();
    expect(child.exitCode ?? (await once(child, 'exit'))[0]).toBe(0);
  });

  test('a stop ends the job as well', async () => {
    const { ada, link } = await startRoom({ files: { 'main.rs': 'fn main() { loop { std::thread::park(); } }' } });
    const { url, asked } = await scriptedModel(RUN, calls('runtime_clients', {}), says('Idle.'));
    await agentProcess(link, url, '--allow-run', '--engine', 'native');
    await ada.say('@agent run it');
    await expect.poll(async () => (await ada.status()).participants[1]?.doing).toBe('Running the program');
    const { ask } = chat(ada);
    expect(await ask('@agent stop')).toMatch(/^Stopped/);
    expect(await ask('@agent are you busy?')).toBe('Idle.');
    expect(asked[2]!.last).toMatch(/^self: (?!.*busy)/m);
  });
});

test('a view link, --no-sandbox and a missing model are refused before the agent joins', async () => {
  const { ada, link } = await startRoom();
  const { url } = await scriptedModel();
  const failure = async (...args: string[]) => (await crabrix(['agent', '--base-url', url, ...args])).stderr;
  expect(await failure((await ada.share('view')).link, '--model', 'm')).toMatch(/^READ_ONLY/);
  expect(await failure(link, '--model', 'm', '--allow-run', '--no-sandbox')).toMatch(/needs a sandbox/);
  expect(await failure(link)).toMatch(/--model/);
  expect((await ada.status()).events).toEqual([]);
});

test('an address or a key that would leak is refused without being repeated', () => {
  for (const [url, key] of [
    ['http://models.example/v1', 'secret'],
    ['https://me:secret@models.example/v1', undefined],
    ['https://models.example/v1?key=secret', undefined],
    ['https://models.example/v1', 'sec\nret secret'],
    ['localhost:11434', undefined],
  ]) {
    expect(() => endpointOf(url, key)).toThrow(/^(?!.*secret)/);
  }
  expect(endpointOf('https://models.example/secret/v1', 'k').provider).toBe('models.example');
});

test("doctor lists an endpoint's models, and says what is wrong with one that does not answer", async () => {
  const { url } = await scriptedModel();
  const check = async (address: string, key: string, model: string) => {
    const own = { CRABRIX_HOME: scratchFolder(), CRABRIX_PORT: String(await freePort()), PATH: '' };
    const env = { ...own, OPENAI_BASE_URL: address, OPENAI_API_KEY: key, CRABRIX_MODEL: model };
    const { stdout } = await crabrix(['doctor', '--json'], { env });
    expect(stdout).not.toContain(key);
    return JSON.parse(stdout).checks.find(({ name }) => name === 'model');
  };
  expect(await check(url, KEY, 'scripted')).toMatchObject({ state: 'ok', models: ['scripted', 'other'] });
  expect(await check(url, KEY, 'typo')).toMatchObject({ state: 'warning', action: expect.stringContaining('typo') });
  expect(await check(url, 'sk-wrong', '')).toMatchObject({ state: 'failed', detail: expect.stringContaining('key') });
  expect(await check(url.slice(0, -3), KEY, '')).toMatchObject({ action: expect.stringContaining('/v1') });
});
