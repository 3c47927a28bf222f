// `crabrix agent` and `crabrix acp`, from a request to its answer. The model is a script that answers at once.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sessionOf } from '@crabrix/sdk/seat';
import { acpEditor } from '../../../agent/editor.ts';
import { calls, hangs, says, serveModel, type Turn } from '../../../support/model.ts';
import { timed } from '../../figures.ts';
import { type Running, serve } from '../command.ts';
import { until } from '../peer.ts';
import { NEEDLE, SPARES } from '../samples.ts';
import type { Rows } from '../steps.ts';

const ENDLESS_TOKENS = '--max-tokens=1000000000';

interface Conversation {
  model: Awaited<ReturnType<typeof serveModel>>;
  /** Gives the answer. */
  ask(request: string): Promise<string>;
  /** Ends the request that is under way. */
  stop(): Promise<unknown>;
}

async function withModel(use: (model: Conversation['model']) => Promise<void>): Promise<void> {
  const model = await serveModel([]);
  await use(model).finally(model.close);
}

async function request({ model, ask }: Conversation, ...turns: Turn[]): Promise<number> {
  model.turns.push(...turns, says('Done.'));
  return timed(async () => assert.match(await ask('Go on'), /Done\.$/));
}

/** `saved` checks an edit once it has been answered. */
async function converse(rows: Rows, conversation: Conversation, saved = () => {}): Promise<void> {
  const { peer } = rows;
  const { model } = conversation;
  const { path } = peer.script;
  const lastResult = (): string => model.asked.at(-1)!.last;
  const use = async (tool: string, input: object, expected: string): Promise<number> => {
    const ms = await request(conversation, calls(tool, input));
    assert(lastResult().includes(expected), lastResult());
    return ms;
  };
  const apply = async (changes: object, expected: string): Promise<number> => {
    const ms = await use('apply_changes', { expectedRevision: peer.revision, changes }, expected);
    await peer.confirm(/^revision (\w+)/.exec(lastResult())![1]!);
    saved();
    return ms;
  };
  const search = (glob?: string): Promise<number> => use('search', { pattern: NEEDLE, glob }, peer.sample.entryFile);
  const check = async (): Promise<number> => {
    await peer.edit();
    return use('runtime_start', { target: 'self', operation: 'check', sourceRevision: peer.revision }, ' ok');
  };

  // This one also waits for the files that are still on their way, which would slow the other rows.
  await rows.always('first search*', search, 1);
  await rows.row('an answer with no tool', () => request(conversation));
  await rows.row('search*', search);
  await rows.row('search in a glob', () => search('probe/**'));
  await rows.row('status*', () => use('status', {}, peer.revision));
  await rows.row('read a file', () => use('read_file', { path }, peer.script.line));
  await rows.row('an edit', () => apply(peer.script.next(), path));
  const spares = [...SPARES];
  await rows.row('a rename', () => {
    const moveTo = spares.at(-1)!.replace('.rs', '_moved.rs');
    return apply([{ path: spares.pop(), moveTo }], moveTo);
  });
  await rows.row('job, first check*', check, 1);
  await rows.row('job, check', check);
  await rows.row('stop a request', async () => {
    model.turns.push(hangs);
    const stopped = conversation.ask('Go on');
    await until('the model', async () => model.turns.length === 0);
    return timed(() => Promise.all([conversation.stop(), stopped]));
  });
}

export function measureAgent(rows: Rows): Promise<void> {
  const { peer } = rows;
  const heard = (): Promise<string> =>
    new Promise((resolve) => {
      const stop = peer.client.on('message', ({ text }) => {
        if (text.startsWith('@')) return;
        stop();
        resolve(text);
      });
    });
  return withModel(async (model) => {
    await peer.create();
    // The agent soon stops answering a program.
    sessionOf(peer.client).room.presence.set({ kind: 'person' });
    const flags = ['--model=scripted', '--base-url', model.url, ENDLESS_TOKENS, '--allow-run'];
    let agent: Running | undefined;
    try {
      await rows.always('start, and join*', async () => {
        await agent?.close();
        const start = async () => (agent = await serve(['agent', peer.link, ...flags], {}, /Ctrl-C leaves/));
        return timed(() => Promise.all([heard(), start()]));
      });
      const ask = async (text: string) => (await Promise.all([heard(), peer.client.say(`@agent ${text}`)]))[0];
      await converse(rows, { model, ask, stop: () => peer.client.say('@agent stop') });
    } finally {
      await agent?.close();
    }
  });
}

export function measureAcp(rows: Rows): Promise<void> {
  const { peer } = rows;
  const { path, files } = peer.script;
  const cwd = peer.checkout();
  const isSaved = (file: string): void => assert.equal(readFileSync(join(cwd, file), 'utf8'), files[file]);
  return withModel(async (model) => {
    const home = process.env.CRABRIX_HOME!;
    const defer = (end: () => void): void => void process.once('exit', end);
    const setup = {
      relay: peer.relay,
      model: model.url,
      home,
      flags: [ENDLESS_TOKENS],
      choose: () => 'allow_once',
      defer,
    };
    const startedAt = performance.now();
    const editor = await acpEditor(setup);
    rows.figures.start = performance.now() - startedAt;
    const { agent, child } = editor;
    let sessionId = '';
    const ask = async (text: string): Promise<string> => (await editor.prompt(sessionId, text)).said;
    const conversation = { model, ask, stop: () => agent.notify('session/cancel', { sessionId }) };
    try {
      await rows.always('a new conversation', () => timed(async () => (sessionId = await editor.open(cwd))), 1);
      await rows.always('the first prompt, which makes the room*', () => request(conversation), 1);
      await rows.always('/share', () => timed(async () => (peer.link = /<(.*?)>/.exec(await ask('/share'))![1]!)));
      await peer.inspect(peer.link);
      await converse(rows, conversation, () => isSaved(path));
      await rows.row('accept a held file', async () => {
        await peer.write('Cargo.toml', `${files['Cargo.toml']}# More\n`);
        return request(conversation).finally(() => isSaved('Cargo.toml'));
      });
      await rows.row('load the conversation', async () => {
        const from = editor.updates.length;
        const ms = await timed(() => agent.request('session/load', { sessionId, cwd, mcpServers: [] }));
        assert.match(editor.chunks('agent_message', from).join(''), /Done\./);
        return ms;
      });
      await rows.row('paste a link*', () => timed(async () => assert.match(await ask(peer.link), /that link's room/)));
    } finally {
      await agent.request('session/delete', { sessionId });
      child.stdin.end();
      await once(child, 'close');
    }
  });
}
