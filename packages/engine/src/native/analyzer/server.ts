import { once } from 'node:events';
import type { FileView } from '@crabrix/project';
import { Unanswerable } from '@crabrix/runtime/analysis';
import {
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  FileChangeType,
  type InitializeParams,
  LSPErrorCodes,
  type MessageConnection,
  type RequestType,
  ResponseError,
} from 'vscode-languageserver-protocol/node';
import { MIB } from '../../limits.ts';
import type { Launched } from '../sandbox/command.ts';
import { uriOf } from './uris.ts';

/** A build script shares the sandbox, and so can write in rust-analyzer's name. */
const MAX_OUTPUT_BYTES = 256 * MIB;
const OVERTAKEN: number[] = [LSPErrorCodes.ContentModified, LSPErrorCodes.ServerCancelled];

export interface ServerStatus {
  health: 'ok' | 'warning' | 'error';
  quiescent: boolean;
  message?: string;
}

/** One rust-analyzer process, and the text that it has been told of. */
export class Server {
  readonly ended: Promise<unknown>;
  private readonly connection: MessageConnection;
  private readonly initialized: Promise<void>;
  private readonly open = new Set<string>();
  private version = 0;
  /** Since the last answer. */
  private outputBytes = 0;

  /** `known` has the hash of each Rust file that it finds on disk, by path. */
  constructor(
    readonly process: Launched,
    parameters: InitializeParams,
    private readonly known: Map<string, string>,
    onStatus: (status: ServerStatus) => void,
  ) {
    const connection = createMessageConnection(process.stream(1), process.stream(0));
    this.connection = connection;
    connection.onNotification('experimental/serverStatus', onStatus);
    connection.onRequest(() => null);
    connection.onError(() => process.kill());
    connection.listen();
    process.stream(1).on('data', ({ length }: Buffer) => {
      this.outputBytes += length;
      if (this.outputBytes > MAX_OUTPUT_BYTES) process.kill();
    });
    process.stream(2).resume();
    this.ended = process.exitCode.catch(() => {}).finally(() => connection.dispose());
    this.initialized = connection
      .sendRequest('initialize', parameters)
      .then(() => connection.sendNotification('initialized', {}))
      .catch(() => process.kill());
  }

  /** Brings it up to date with the room's Rust files. Those that have gone must be gone from its disk already. */
  async feed(files: readonly FileView[]): Promise<void> {
    const { known, open } = this;
    await this.initialized;
    const tell = (method: string, parameters: object): Promise<void> =>
      this.connection.sendNotification(method, parameters);
    const paths = new Set(files.map(({ path }) => path));
    for (const path of [...known.keys()].filter((path) => !paths.has(path))) {
      const uri = uriOf(path);
      known.delete(path);
      if (open.delete(path)) await tell('textDocument/didClose', { textDocument: { uri } });
      await tell('workspace/didChangeWatchedFiles', { changes: [{ uri, type: FileChangeType.Deleted }] });
    }
    for (const { path, hash, text } of files.filter(({ path, hash }) => known.get(path) !== hash)) {
      const textDocument = { uri: uriOf(path), version: ++this.version };
      known.set(path, hash);
      if (open.has(path)) await tell('textDocument/didChange', { textDocument, contentChanges: [{ text }] });
      else await tell('textDocument/didOpen', { textDocument: { ...textDocument, languageId: 'rust', text } });
      open.add(path);
    }
  }

  async request<Parameters, Result>(
    { method }: RequestType<Parameters, Result, unknown>,
    parameters: Parameters,
    signal: AbortSignal,
  ): Promise<Result> {
    for (;;) {
      signal.throwIfAborted();
      const cancelling = new CancellationTokenSource();
      const done = new AbortController();
      try {
        // First, since it throws once rust-analyzer has died, and nothing would then catch `aborted`.
        const answered = this.connection.sendRequest<Result>(method, parameters, cancelling.token);
        const aborted = once(signal, 'abort', { signal: done.signal }).then(() => {
          cancelling.cancel();
          throw signal.reason;
        });
        return await Promise.race([answered, aborted]);
      } catch (error) {
        if (!(error instanceof ResponseError)) throw error;
        // Such as a name that is no identifier.
        if (error.code === ErrorCodes.InvalidParams) throw new Unanswerable(error.message);
        if (!OVERTAKEN.includes(error.code)) throw error;
      } finally {
        this.outputBytes = 0;
        done.abort();
      }
    }
  }
}
