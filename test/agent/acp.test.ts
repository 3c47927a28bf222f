import { once } from 'node:events';
import { readdirSync, realpathSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { readTree, writeTree } from '../support/commands.ts';
import { BROKEN, calls, fixing, hangs, KEY, revisionIn, says, scriptedModel, type Turn } from '../support/model.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { acpEditor, type EditorSetup } from './editor.ts';

const echo = says(({ last }) => last);

async function inEditor(turns: Turn[], choose?: EditorSetup['choose']) {
  const [relay, model] = [await startRelay(), await scriptedModel(...turns)];
  const [cwd, home] = [realpathSync(writeTree(scratchFolder(), BROKEN)), scratchFolder()];
  const setup = { relay: relay.url, model: model.url, home, choose };
  const editor = await acpEditor(setup);
  return { ...editor, ...model, cwd, home, id: await editor.open(cwd), restart: () => acpEditor(setup) };
}

const editing = (path: string, oldText: string, newText: string): Turn[] => [
  calls('read_file', { path }),
  calls('apply_changes', (asked) => ({
    expectedRevision: revisionIn(asked),
    changes: [{ path, edits: [{ oldText, newText }] }],
  })),
  echo,
];

describeWith(['bwrap', 'cargo'], 'runs in an ACP editor', () => {
  test('the agent fixes a failing test in the folder, and streams what it does', async () => {
    const { id, cwd, prompt, updates, questions, chunks, stdout, child } = await inEditor(fixing(), () => 'allow_once');
    expect(await prompt(id, 'Fix the test')).toEqual({ stopReason: 'end_turn', said: 'add subtracted. Now: 1 passed' });
    const [before, after] = [BROKEN['src/lib.rs'], BROKEN['src/lib.rs'].replace('a - b', 'a + b')];
    expect(readTree(cwd)).toEqual({ ...BROKEN, 'src/lib.rs': after });
    const path = join(cwd, 'src/lib.rs');
    const started = updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call');
    expect(started).toMatchObject([{ kind: 'search' }, { kind: 'edit', locations: [{ path }] }, { kind: 'execute' }]);
    expect(updates.filter(({ sessionUpdate }) => sessionUpdate === 'tool_call_update')).toMatchObject([
      { status: 'completed' },
      { status: 'completed', content: [{ type: 'diff', path, oldText: before, newText: after }] },
      { status: 'completed' },
    ]);
    expect(questions).toMatchObject([{ toolCall: { toolCallId: started[2].toolCallId } }]);
    expect([chunks('agent_message').length > 1, chunks('agent_thought')[0]]).toEqual([true, 'I need search.']);
    child.stdin.end();
    expect((await once(child, 'exit'))[0]).toBe(0);
    for (const line of stdout().trimEnd().split('\n')) expect(JSON.parse(line).jsonrpc).toBe('2.0');
  });

  test('nothing runs on a no, on no answer, or when the editor fails to ask', async () => {
    const run = [calls('runtime_start', { target: 'self', operation: 'test', sourceRevision: 'latest' }), echo];
    const answers = [() => 'reject_once', () => undefined, () => Promise.reject(new Error('No window.'))];
    const { id, prompt, questions } = await inEditor([...run, ...run, ...run], () => answers.shift()!());
    for (const count of [1, 2, 3]) {
      expect([(await prompt(id, 'Test')).said, questions.length]).toEqual([
        expect.stringMatching(/^RUNTIME_GRANT_REQUIRED/),
        count,
      ]);
    }
  });
});

test.each([{}, { 'README.md': 'An idea.\n' }])('the agent starts a project in a folder that has %j', async (tree) => {
  const changes = Object.entries(BROKEN).map(([path, text]) => ({ path, text }));
  const create = calls('apply_changes', (asked) => ({ expectedRevision: revisionIn(asked), changes }));
  const { open, prompt } = await inEditor(
    [says('Hello.'), calls('status', {}), create, says('Done.')],
    () => 'allow_once',
  );
  const cwd = writeTree(scratchFolder(), tree);
  const id = await open(cwd);
  expect([(await prompt(id, 'Hello')).said, readTree(cwd)]).toEqual(['Hello.', tree]);
  expect((await prompt(id, 'Start a crate')).said).toBe('Done.');
  expect(readTree(cwd)).toEqual({ ...tree, ...BROKEN });
});

test('the editor is told of each move, and gets a diff only of what changed', async () => {
  const changes = [
    { path: 'src/lib.rs', edits: [{ oldText: 'a - b', newText: 'a + b' }] },
    { path: 'notes.md', moveTo: 'ideas.md' },
  ];
  const edit = calls('apply_changes', (asked) => ({ expectedRevision: revisionIn(asked), changes }));
  const { cwd, id, prompt, updates } = await inEditor([calls('status', {}), edit, says('Done.')]);
  writeTree(cwd, { 'notes.md': 'An idea.\n' });
  await prompt(id, 'Tidy up');
  expect(updates.findLast(({ sessionUpdate }) => sessionUpdate === 'tool_call_update').content).toMatchObject([
    { type: 'diff', path: join(cwd, 'src/lib.rs') },
    { content: { text: expect.stringContaining('moved notes.md -> ideas.md') } },
  ]);
});

test("a held file reaches the folder only on the person's yes, and the model is told which it was", async () => {
  const answers = ['reject_once', undefined, 'allow_once'];
  const bump = editing('Cargo.toml', '0.1.0', '0.2.0');
  const { id, cwd, prompt, questions } = await inEditor([...bump, ...bump, says('Hello.')], () => answers.shift());
  expect((await prompt(id, 'Bump')).said).toContain('refused the change to Cargo.toml');
  expect((await prompt(id, 'Bump')).said).toContain("not in the user's folder");
  expect(readTree(cwd)).toEqual(BROKEN);
  await prompt(id, 'Hello');
  expect(readTree(cwd)['Cargo.toml']).toContain('0.2.0');
  expect(questions).toHaveLength(3);
  expect(JSON.stringify(questions[0].toolCall.content)).toContain('+version = \\"0.2.0\\"');
});

test('cancel ends a turn that waits for the model or the person, and stdin’s end ends the process', async () => {
  const turns = [hangs, ...editing('Cargo.toml', '0.1.0', '0.2.0').slice(0, 2), hangs];
  const { id, cwd, agent, prompt, asked, questions, child, open } = await inEditor(turns, () =>
    questions.length === 1 ? new Promise(() => {}) : 'reject_once',
  );
  for (const isWaiting of [() => asked.length === 1, () => questions.length === 1]) {
    const turn = prompt(id, 'Go');
    await expect.poll(isWaiting).toBe(true);
    await agent.notify('session/cancel', { sessionId: id });
    expect((await turn).stopReason).toBe('cancelled');
  }
  prompt(await open(cwd), 'Go').catch(() => {});
  await expect.poll(() => asked.length).toBe(4);
  child.stdin.end();
  expect((await once(child, 'exit'))[0]).toBe(0);
  expect(readTree(cwd)).toEqual(BROKEN);
});

test('/share lets a guest into the folder, a pasted link leaves it alone, and no link is stored or sent on', async () => {
  const { id, cwd, home, prompt, asked, agent, restart } = await inEditor([
    ...editing('util.rs', 'greet', 'wave'),
    echo,
  ]);
  const [edit, view] = (await prompt(id, '/share')).said.match(/http[^>]+/g)!;
  const guest = await joined(edit!);
  const { revision, events } = await guest.status();
  expect(JSON.stringify(events)).toContain('to scripted at 127.0.0.1');
  await guest.apply({ expectedRevision: revision, changes: [{ path: 'src/guest.rs', text: '// Hello\n' }] });
  await expect.poll(() => readTree(cwd)['src/guest.rs']).toBe('// Hello\n');
  expect((await (await joined(view!)).status()).mode).toBe('view');

  const { ada, link } = await startRoom();
  await prompt(id, `In ${link}, rename greet`);
  expect([(await ada.read('util.rs')).text, readTree(cwd)['util.rs']]).toEqual(['pub fn wave() {}\n', undefined]);
  await agent.request('session/close', { sessionId: id });
  await expect.poll(async () => (await ada.status()).participants.length).toBe(1);

  const later = await restart();
  await later.agent.request('session/resume', { sessionId: id, cwd });
  expect((await later.prompt(id, 'Go on')).said).toContain('Paste a link, or write /folder');
  await later.prompt(id, '/folder');
  expect((await later.prompt(id, 'Go on')).said).toBe('Go on');
  const kept = JSON.stringify([readTree(home), asked.map(({ messages }) => messages)]);
  for (const secret of [edit!, view!, link, KEY]) expect(kept).not.toContain(secret.slice(-20));
});

test('conversations can be listed, loaded, forked and deleted by a later process', async () => {
  const first = await inEditor([calls('read_file', { path: 'src/lib.rs' }), says('It subtracts.'), echo, echo]);
  const { id, cwd, home, asked } = first;
  const uri = pathToFileURL(join(cwd, 'src/lib.rs')).href;
  await first.prompt(id, 'Explain', { type: 'resource_link', name: 'lib.rs', uri });
  first.child.stdin.end();
  await once(first.child, 'exit');
  expect(statSync(join(home, 'conversations', `${id}.json`)).mode & 0o077).toBe(0);
  writeFileSync(join(home, 'conversations', `${crypto.randomUUID()}.json`), '{"version": 1, "cut');

  const { agent, greeting, chunks, updates, prompt } = await first.restart();
  expect(greeting.agentCapabilities).toMatchObject({ loadSession: true, sessionCapabilities: { list: {}, fork: {} } });
  const listed = async (cwd?: string) => (await agent.request('session/list', { cwd })).sessions;
  expect([await listed(cwd), await listed(home)]).toMatchObject([[{ sessionId: id, cwd, title: 'Explain' }], []]);
  await agent.request('session/load', { sessionId: id, cwd, mcpServers: [] });
  expect([chunks('user_message'), chunks('agent_message')]).toEqual([['Explain src/lib.rs'], ['It subtracts.']]);
  expect(updates).toContainEqual(expect.objectContaining({ kind: 'read', status: 'completed' }));

  const fork = await agent.request('session/fork', { sessionId: id, cwd });
  await prompt(fork.sessionId, 'In the fork');
  await prompt(id, 'In the first');
  const requests = asked.map(({ messages }) =>
    messages.flatMap(({ role, content }) => (role === 'user' ? content : [])),
  );
  expect(requests.slice(2)).toEqual([
    ['Explain src/lib.rs', 'In the fork'],
    ['Explain src/lib.rs', 'In the first'],
  ]);
  await agent.request('session/delete', { sessionId: id });
  expect(await listed()).toMatchObject([{ sessionId: fork.sessionId }]);
  for (const sessionId of [id, '../mcp-token']) {
    await expect(agent.request('session/load', { sessionId, cwd, mcpServers: [] })).rejects.toThrow();
  }
});

test('a conversation that has lain for 30 days is removed at the next start', async () => {
  const { id, cwd, home, open, restart } = await inEditor([]);
  const [folder, recent] = [join(home, 'conversations'), await open(cwd)];
  writeFileSync(join(folder, 'draft.tmp'), '{');
  for (const [name, days] of Object.entries({ [`${id}.json`]: 31, 'draft.tmp': 31, [`${recent}.json`]: 29 })) {
    const then = new Date(Date.now() - days * 24 * 60 * 60_000);
    utimesSync(join(folder, name), then, then);
  }
  await restart();
  expect(readdirSync(folder)).toEqual([`${recent}.json`]);
});

test('the person is warned of a credential in the source at first, and again with the links', async () => {
  const { id, cwd, prompt } = await inEditor([echo, echo]);
  const key = `-----BEGIN RSA PRIVATE KEY-----\n${'Ab1/'.repeat(16)}\n`;
  writeTree(cwd, { 'src/key.rs': `const KEY: &str = "${key}";\n` });
  expect((await prompt(id, 'One')).said).toMatch(/src\/key\.rs.*seems to hold.*One$/s);
  expect((await prompt(id, 'Two')).said).toBe('Two');
  expect((await prompt(id, '/share')).said).toMatch(/seems to hold.*To edit.*`--public` to this agent/s);
});
