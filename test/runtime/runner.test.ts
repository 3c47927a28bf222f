import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createWasmEngine } from '@crabrix/engine/node';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { GrantPrompt } from '../../packages/cli/src/commands/runner/prompt.ts';
import { clientAt, ENDLESS, HELLO, hostedRoom, WAIT } from '../support/hosts.ts';
import { CLI, scratchFolder } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { failure, joined, startRoom } from '../support/rooms.ts';

function runner(args: string[], env: object = {}) {
  const child = spawn(process.execPath, [CLI, 'runner', ...args], {
    env: { ...process.env, CRABRIX_HOME: CACHE, ...env },
  });
  onTestFinished(() => void child.kill());
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const exit = once(child, 'close').then(([code]) => code);
  const shows = (text: string | RegExp) => expect.poll(() => output).toMatch(text);
  const seenBy = async (agent: Parameters<typeof clientAt>[0]) => {
    await shows('Commands:');
    const target = /Fingerprint: (\S+)/.exec(output)![1]!;
    await expect.poll(() => clientAt(agent, target)).toBeDefined();
    return target;
  };
  return { child, exit, shows, seenBy, output: () => output, type: (line: string) => child.stdin.write(`${line}\n`) };
}

const endToEnd = (engine: string) => () => {
  test('asks before each grant, shows jobs, and lets its person stop, revoke and quit', async () => {
    const { link } = await startRoom({ files: ENDLESS, name: 'Room' });
    const agent = await joined(link, 'Bo\u001b[2J\u009b" x');
    const { type, shows, seenBy, exit, output } = runner(['--engine', engine], { CRABRIX_LINK: link });
    const target = await seenBy(agent);
    const { controller, clients } = await agent.runtimeClients();
    expect(clients).toMatchObject([{ name: 'Runner', engine }]);
    const answered = async (answer: string) => {
      expect((await agent.requestRuntime(target, ['check', 'run'])).state).toBe('pending');
      await shows(/\[y\/N\]\n(The engine.*\n|Load.*\n)*$/);
      const verdict = agent.requestRuntime(target, ['check', 'run'], WAIT);
      type(answer);
      return (await verdict).state;
    };

    type('y');
    await shows(/Commands:.*Commands:/s);
    expect(await answered('')).toBe('denied');
    expect(await answered('y')).toBe('granted');
    await shows(`${controller} ("Bo [2J \\" x") asks to check, run`);
    const { job } = await agent.start(target, 'run', 'latest');
    expect((await agent.inspect(target, 'latest', job, 'stdout', WAIT)).text).toBe('started\n');
    type('status');
    await shows(new RegExp(`Grant: ${controller} .* for \\d+:\\d\\d\\.\nJob ${job}, run .*: running`));
    type('stop');
    expect((await agent.inspect(target, 'latest', job, 'status', WAIT)).state).toBe('stopped');
    await shows(/: stopped\n/);

    expect(await answered('yes')).toBe('granted');
    expect((await agent.start(target, 'check', 'latest', WAIT)).outcome).toBe('ok');
    type(`revoke ${controller.slice(0, 4)}`);
    await shows('Revoked:');
    expect((await failure(agent.start(target, 'check', 'latest'))).code).toBe('RUNTIME_GRANT_REQUIRED');

    expect(await answered('Y')).toBe('granted');
    const last = await agent.start(target, 'run', 'latest');
    type('quit');
    expect(await exit).toBe(0);
    expect((await agent.inspect(target, 'latest', last.job, 'status', WAIT)).state).toBe('stopped');
    expect(output()).not.toMatch(/(?!\n)\p{Cc}/u);
    expect(output()).not.toContain(link.split('#')[1]);
  });
};

describe('a wasm runner', endToEnd('wasm'));
describeWith(['bwrap', 'rustc'], 'a native runner', endToEnd('native'));

test('with no input, --allow approves its one identity and nobody of the same name', async () => {
  const { ada, link } = await startRoom({ files: HELLO });
  const { child, seenBy, exit } = runner(['-', '--allow', (await ada.runtimeClients()).controller.toUpperCase()]);
  child.stdin.end(link);
  const target = await seenBy(ada);
  expect((await ada.requestRuntime(target, ['run'])).state).toBe('granted');
  expect((await ada.start(target, 'run', 'latest', WAIT)).stdout).toBe('hello\n');
  expect((await (await joined(link, 'Ada')).requestRuntime(target, ['run'])).state).not.toBe('granted');
  child.kill('SIGINT');
  expect(await exit).toBe(0);
  await expect.poll(() => clientAt(ada, target)).toBeUndefined();
});

test('a yes meant for one request does not approve the larger one that replaced it', async () => {
  const { ada, pat, host, target } = await hostedRoom(createWasmEngine());
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const dialogue = new GrantPrompt(pat.room, host, () => {});
  await ada.requestRuntime(target, ['check']);
  const stopAnswering = host.grants.on('change', () => dialogue.hear('y'));
  expect((await ada.requestRuntime(target, ['run'])).state).toBe('pending');
  expect(printed.mock.calls.join('\n')).toMatch(/was replaced.*The question changed.*asks to check, run/s);
  stopAnswering();
  pat.jump(2000);
  dialogue.hear('y');
  expect(host.grants.live).toMatchObject([{ operations: ['check', 'run'] }]);
});

describeWith('rustc', 'where there is no bubblewrap', (rustc) => {
  test('a runner falls back to the wasm engine, and says why', async () => {
    const PATH = scratchFolder();
    symlinkSync(rustc, join(PATH, 'rustc'));
    const { shows } = runner([], { CRABRIX_LINK: (await startRoom({ files: HELLO })).link, PATH });
    await shows(/Offering the wasm engine.*bwrap is not on the PATH.*--no-sandbox/s);
  });

  test('without a sandbox, every question says so', async () => {
    const { ada, link } = await startRoom({ files: HELLO });
    const { shows, seenBy } = runner(['--no-sandbox'], { CRABRIX_LINK: link });
    const target = await seenBy(ada);
    expect(await clientAt(ada, target)).toMatchObject({ engine: 'native', cargo: true, sandboxed: false });
    await ada.requestRuntime(target, ['check']);
    await shows(/asks to check .*\nThere is no sandbox.*\nAllow for/);
  });
});

test('a runner exits when its room ends', async () => {
  const { ada, link } = await startRoom();
  const { seenBy, exit } = runner([link]);
  await seenBy(ada);
  await ada.endRoom();
  expect(await exit).toBe(0);
});

test('a runner refuses a view link, and a name in place of a fingerprint', async () => {
  const { ada, link } = await startRoom();
  const [viewing, named] = [runner([(await ada.share('view')).link]), runner([link, '--allow', 'Ada'])];
  expect([await viewing.exit, await named.exit]).toEqual([2, 2]);
  expect([viewing.output(), named.output()].join()).toMatch(/^READ_ONLY.*INVALID_ARGUMENT/s);
});
