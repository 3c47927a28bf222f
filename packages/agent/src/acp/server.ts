import { stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  type AgentContext,
  agent,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from '@agentclientprotocol/sdk/unstable';
import { crabrixHome } from '@crabrix/engine/home';
import { VERSION } from '@crabrix/protocol';
import type { CrabrixOptions } from '@crabrix/sdk';
import type { Model } from '../conversation/model.ts';
import { ChatRooms } from './chat-room.ts';
import { Editor } from './editor.ts';
import { COMMANDS, type Services, Session } from './session.ts';
import { type ConversationRecord, ConversationStore, newRecord } from './store.ts';

const GREETING: InitializeResponse = {
  protocolVersion: PROTOCOL_VERSION,
  agentInfo: { name: 'crabrix', title: 'Crabrix', version: VERSION },
  authMethods: [],
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { embeddedContext: true },
    sessionCapabilities: { list: {}, resume: {}, fork: {}, close: {}, delete: {} },
  },
};

export interface AcpOptions extends CrabrixOptions {
  /** What an editor's empty or relative folder is taken from. */
  cwd: string;
}

/** The conversations that are open, and the way to those that are stored. */
class Sessions {
  readonly #open = new Map<string, Session>();

  constructor(
    private readonly services: Services,
    private readonly base: string,
  ) {}

  find(id: string): Session | undefined {
    return this.#open.get(id);
  }

  async folder(cwd: string): Promise<string> {
    const path = resolve(this.base, cwd);
    if ((await stat(path).catch(() => undefined))?.isDirectory()) return path;
    throw RequestError.invalidParams(undefined, 'cwd is not a folder');
  }

  async record(id: string): Promise<ConversationRecord> {
    const record = this.#open.get(id)?.record ?? (await this.services.store.load(id));
    if (!record) throw RequestError.sessionNotFound(id);
    return record;
  }

  async begin(client: AgentContext, cwd: string, from?: ConversationRecord): Promise<{ sessionId: string }> {
    const record = newRecord(await this.folder(cwd), from);
    await this.services.store.save(record);
    this.#start(record, client);
    return { sessionId: record.id };
  }

  async reopen(client: AgentContext, id: string, cwd: string): Promise<Session> {
    const [record, folder] = await Promise.all([this.record(id), this.folder(cwd)]);
    if (folder !== record.cwd) throw RequestError.invalidParams(undefined, `that conversation is about ${record.cwd}`);
    return this.#open.get(id) ?? this.#start(record, client);
  }

  async close(id: string): Promise<void> {
    const session = this.#open.get(id);
    this.#open.delete(id);
    await session?.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((id) => this.close(id)));
  }

  #start(record: ConversationRecord, client: AgentContext): Session {
    const session = new Session(record, new Editor(client, record.id), this.services);
    this.#open.set(record.id, session);
    // After the response, from which the editor learns the conversation's ID.
    setImmediate(() =>
      session.editor.update({ sessionUpdate: 'available_commands_update', availableCommands: COMMANDS }),
    );
    return session;
  }
}

/** Serves ACP until the input ends or `signal` fires, then closes every conversation. */
export async function serveAcp(
  model: Model,
  { cwd: base, ...options }: AcpOptions,
  streams: { input: ReadableStream<Uint8Array>; output: WritableStream<Uint8Array>; signal: AbortSignal },
): Promise<void> {
  const store = new ConversationStore(join(crabrixHome(), 'conversations'));
  await store.prune();
  const sessions = new Sessions({ model, store, chatRooms: new ChatRooms(options) }, base);
  const connection = agent({ name: 'crabrix' })
    .onRequest('initialize', () => GREETING)
    .onRequest('session/new', ({ client, params }) => sessions.begin(client, params.cwd))
    .onRequest('session/fork', async ({ client, params }) =>
      sessions.begin(client, params.cwd, await sessions.record(params.sessionId)),
    )
    .onRequest('session/load', async ({ client, params }) => {
      (await sessions.reopen(client, params.sessionId, params.cwd)).replay();
      return {};
    })
    .onRequest('session/resume', ({ client, params }) =>
      sessions.reopen(client, params.sessionId, params.cwd).then(() => ({})),
    )
    .onRequest('session/list', async ({ params }) => {
      const rows = (await store.list()).filter(({ cwd }) => !params.cwd || cwd === resolve(base, params.cwd));
      return { sessions: rows.map(({ id, cwd, title, updatedAt }) => ({ sessionId: id, cwd, title, updatedAt })) };
    })
    .onRequest('session/close', ({ params }) => sessions.close(params.sessionId))
    .onRequest('session/delete', ({ params }) =>
      sessions.close(params.sessionId).then(() => store.delete(params.sessionId)),
    )
    .onRequest('session/prompt', async ({ params, signal }) => {
      const session = sessions.find(params.sessionId);
      if (!session) throw RequestError.sessionNotFound(params.sessionId);
      return { stopReason: await session.prompt(params.prompt, signal) };
    })
    .onNotification('session/cancel', ({ params }) => void sessions.find(params.sessionId)?.cancel())
    .connect(ndJsonStream(streams.output, streams.input));
  streams.signal.addEventListener('abort', () => connection.close());
  if (streams.signal.aborted) connection.close();
  await connection.closed;
  await sessions.closeAll();
}
