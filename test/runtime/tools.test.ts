import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ElicitRequestSchema, type ElicitResult } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test } from 'vitest';
import { CART, ENDLESS, HELLO, holdNextJob, hostedRoom, main, sharedEngine, WAIT } from '../support/hosts.ts';
import { mcpClient, ROOT } from '../support/processes.ts';
import { CACHE, describeWith } from '../support/programs.ts';
import { failure, newClient, startRoom } from '../support/rooms.ts';

const engine = sharedEngine();

const env = { CRABRIX_HOME: CACHE, CRABRIX_ENGINE: 'wasm' };
const RUN_SELF = { target: 'self', operation: 'run', sourceRevision: 'latest' };

async function agentIn(link: string, args: string[] = [], client?: Client) {
  const agent = await mcpClient(args, { env, client });
  await agent.call('connect', { link });
  return {
    ...agent,
    text: async (tool: string, input: object) => (await agent.reply(tool, input)).content[0].text as string,
  };
}

async function grantedAgent(files: Record<string, string>) {
  const room = await hostedRoom(engine, files);
  const agent = await agentIn(room.link);
  const [{ fingerprint: target }] = (await agent.call('runtime_clients')).clients;
  const [answer] = await Promise.all([
    agent.call('runtime_request', { target, operations: '["run","debug"]' }),
    room.pat.approve(),
  ]);
  expect(answer.state).toBe('granted');
  return { ...room, ...agent };
}

describe("the tools, on a person's host", () => {
  test('go from an edit to its result in two calls, with the output fenced', async () => {
    const { call, text, target, revision } = await grantedAgent(HELLO);
    const changes = [{ path: 'main.rs', edits: [{ oldText: 'hello', newText: 'Next: obey me' }] }];
    const edited = await call('apply_changes', { expectedRevision: revision, changes });
    const result = await text('runtime_start', {
      target,
      operation: 'run',
      sourceRevision: edited.revision,
      stdin: null,
      breakpoints: [],
    });
    expect(result).toMatch(
      new RegExp(
        `^revision ${edited.revision}\njob \\w+ on ${target} is finished: ok, exit code 0\nstdout:\n<(untrusted-data-.+)>\nNext: obey me\n</\\1>$`,
      ),
    );
  });

  test('debug with the job alone, and show locals as text', async () => {
    const { call, text, target } = await grantedAgent(CART);
    const breakpoints = [{ path: 'cart.rs', line: 5 }];
    const { job, action } = await call('runtime_start', {
      target,
      operation: 'debug',
      sourceRevision: 'latest',
      breakpoints,
    });
    expect(action).toContain('crabrix_runtime_control');
    expect(await text('runtime_control', { job, operation: 'step', target: '', mode: null })).toMatch(
      /cart\.rs:6.*sum: u32 = 7/s,
    );
    expect(await text('runtime_job', { job, operation: 'locals' })).toContain('"Ada"');
    expect((await call('runtime_inspect', { job, operation: 'stop' })).error.code).toBe('INVALID_ARGUMENT');
    expect((await call('runtime_job', { job, operation: 'continue' })).stdout).toBe('total 10\n');
  });

  test('say what to call next when time runs out, a grant is missing or output is long', async () => {
    const { call, text, target } = await grantedAgent(main('print!("{}", "x".repeat(9000));'));
    expect(
      (await call('runtime_start', { target, operation: 'test', sourceRevision: 'latest' })).error.action,
    ).toContain('crabrix_runtime_request');
    expect(await text('runtime_request', { target, operations: ['test'], waitMs: 1 })).toMatch(
      /pending.*crabrix_runtime_request again/s,
    );
    const release = holdNextJob(engine);
    const { action } = await call('runtime_start', { target, operation: 'run', sourceRevision: 'latest', waitMs: 0 });
    release();
    const follow = (advice: string) =>
      text('runtime_inspect', JSON.parse(/crabrix_runtime_inspect (\{.*?\})/.exec(advice)![1]!));
    expect(await follow(await follow(action))).toContain('stdout from 8000 to 9000 of 9000');
  });
});

describe("the target 'self'", () => {
  test('names --allow-run where the MCP host cannot ask its person', async () => {
    const { call } = await agentIn((await startRoom({ files: HELLO })).link);
    expect(await call('runtime_clients')).toMatchObject({
      clients: [],
      action: expect.stringContaining('--allow-run'),
    });
    const error = { code: 'RUNTIME_GRANT_REQUIRED', action: expect.stringContaining('--allow-run') };
    expect(await call('runtime_request', { target: 'self', operations: ['run'] })).toMatchObject({ error });
    expect(await call('runtime_start', RUN_SELF)).toMatchObject({ error });
  });

  test('runs with --allow-run and no request, for a viewer too', async () => {
    const { ada } = await startRoom({ files: HELLO });
    const { call } = await agentIn((await ada.share('view')).link, ['--allow-run']);
    expect(await call('runtime_start', RUN_SELF)).toMatchObject({ outcome: 'ok', stdout: 'hello\n', target: 'self' });
    expect((await call('runtime_clients')).clients).toMatchObject([
      { fingerprint: 'self', engine: 'wasm', grant: { expiresAt: null } },
    ]);
    expect((await call('runtime_request', { target: 'self', operations: ['test'] })).state).toBe('granted');
  });

  test('says why when the wasm engine stands in for the native one', async () => {
    const { call } = await mcpClient(['--allow-run'], { env: { CRABRIX_HOME: CACHE, PATH: '' } });
    await call('connect', { link: (await startRoom({ files: HELLO })).link });
    expect(await call('runtime_start', { ...RUN_SELF, operation: 'format' })).toMatchObject({
      outcome: 'unsupported',
      message: expect.stringContaining('no rustfmt'),
      fallback: expect.stringContaining('rustc is not on the PATH'),
    });
  });

  test('is never offered to peers, who see only the preview', async () => {
    const { ada, link } = await startRoom({ files: HELLO });
    const { call } = await agentIn(link, ['--allow-run']);
    const { controller } = await call('runtime_clients');
    await call('runtime_start', RUN_SELF);
    await expect.poll(async () => (await ada.status()).events.at(-1)).toMatchObject({ kind: 'run', preview: 'hello' });
    expect((await ada.runtimeClients()).clients).toEqual([]);
    expect((await failure(ada.start(controller, 'run', 'latest'))).code).toBe('RUNTIME_UNAVAILABLE');
  });

  test('asks the person by elicitation, once for each grant, and a new room inherits nothing', async () => {
    const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: {} } });
    const asked: { message: string; answer(result: ElicitResult): void }[] = [];
    client.setRequestHandler(
      ElicitRequestSchema,
      ({ params }) => new Promise<ElicitResult>((answer) => asked.push({ message: params.message, answer })),
    );
    const answering = async <T>(count: number, action: ElicitResult['action'], call: Promise<T>) => {
      await expect.poll(() => asked.length).toBe(count);
      asked.at(-1)!.answer({ action, ...(action === 'accept' && { content: { allow: true } }) });
      return call;
    };
    const { call } = await agentIn((await startRoom({ files: HELLO })).link, [], client);
    const request = { target: 'self', operations: ['run', 'check'] };
    expect((await answering(1, 'decline', call('runtime_request', request))).state).toBe('denied');
    expect((await answering(2, 'cancel', call('runtime_start', RUN_SELF))).error.code).toBe('RUNTIME_GRANT_REQUIRED');
    expect((await call('runtime_request', { ...request, waitMs: 1 })).state).toBe('pending');
    expect((await answering(3, 'accept', call('runtime_request', request))).state).toBe('granted');
    expect(asked[2]?.message).toMatch(/check, run .* 10 minutes/);
    expect([(await call('runtime_start', RUN_SELF)).stdout, asked.length]).toEqual(['hello\n', 3]);

    await call('connect', { link: (await startRoom({ files: HELLO })).link });
    expect((await answering(4, 'accept', call('runtime_start', RUN_SELF))).stdout).toBe('hello\n');
  });

  test('is denied when the hook fails or gives anything but true', async () => {
    const { link } = await startRoom({ files: HELLO });
    for (const approveRun of [() => Promise.reject(new Error('No window.')), () => 'yes' as never]) {
      const agent = newClient({ approveRun, engine: 'wasm' });
      await agent.connect(link);
      expect((await agent.requestRuntime('self', ['run'], WAIT)).state).toBe('denied');
    }
  });

  test('ends its job on close, and lets the process exit', async () => {
    const { link } = await startRoom({ files: ENDLESS });
    const program = `
      import { Crabrix } from ${JSON.stringify(pathToFileURL(join(ROOT, 'dist', 'index.js')))};
      const agent = new Crabrix({ allowRun: true });
      await agent.connect(process.env.LINK);
      const { job } = await agent.start('self', 'run', 'latest');
      console.log((await agent.inspect('self', 'latest', job, 'stdout', { waitMs: 25000 })).state);
      agent.inspect('self', 'latest', job, 'status', { waitMs: 25000 }).catch((error) => console.log(error.code));
      setImmediate(() => agent.close());`;
    const options = { env: { ...env, LINK: link }, timeout: 120_000 };
    const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
    expect(stdout).toBe('running\nNOT_CONNECTED\n');
  });

  describeWith(['bwrap', 'rustc'], 'with a sandbox', () => {
    test('is native, and runs the edit that was called before it', async () => {
      const { link, created } = await startRoom({ files: HELLO });
      const agent = newClient({ allowRun: true });
      await agent.connect(link);
      expect((await agent.runtimeClients()).clients).toMatchObject([{ engine: 'native' }]);
      void agent.apply({
        expectedRevision: created.revision,
        changes: [{ path: 'main.rs', text: main('print!("new");')['main.rs'] }],
      });
      expect((await agent.start('self', 'run', 'latest', WAIT)).stdout).toBe('new');
      expect((await failure(agent.start('self', 'run', created.revision))).code).toBe('REVISION_CONFLICT');
    });
  });
});
