import type { FileView } from '@crabrix/project';
import { compileQuery, type LineMatch, type SearchQuery } from '@crabrix/project/search';
import { Explained } from '../explanation.ts';
import type { SearchRequest } from './search-worker.ts';

const GIVE_UP_MS = 8000;

/** Searches in a worker, which is the only way to stop a pattern that takes for ever. */
export class Searcher {
  private worker: Worker | undefined;
  /** The hash of each text that the worker has. */
  private sent = new Map<string, string>();

  /** One at a time: fire the signal of the last search before the next. The files must be loaded. */
  async search(files: FileView[], query: SearchQuery, limit: number, signal: AbortSignal): Promise<LineMatch[]> {
    signal.throwIfAborted();
    compileQuery(query);
    this.worker ??= new Worker(new URL('./search-worker.ts', import.meta.url), { type: 'module' });
    const { worker, sent } = this;
    const news = files.map((file) => ({
      path: file.path,
      text: sent.get(file.path) === file.hash ? undefined : file.text,
    }));
    this.sent = new Map(files.map(({ path, hash }) => [path, hash]));
    worker.postMessage({ query, files: news, limit } satisfies SearchRequest);
    return new Promise((resolve, reject) => {
      const settle = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', abort);
      };
      const fail = (reason: unknown): void => {
        settle();
        this.close();
        reject(reason);
      };
      const abort = (): void => fail(signal.reason);
      const tooSlow = new Explained('That pattern takes too long, so the search was stopped.', 'Try a simpler one.');
      const timer = setTimeout(() => fail(tooSlow), GIVE_UP_MS);
      signal.addEventListener('abort', abort);
      worker.onerror = (event) => {
        event.preventDefault();
        fail(new Explained('The search could not run.', 'Try a simpler pattern, or again once you are online.'));
      };
      worker.onmessage = ({ data }) => {
        settle();
        resolve(data);
      };
    });
  }

  close(): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.sent = new Map();
  }
}
