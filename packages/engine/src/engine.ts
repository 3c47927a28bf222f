import { CrabrixError } from '@crabrix/protocol';
import type { Engine, EngineJob, JobEvent, JobRequest, JobResult, Operation, Readiness } from '@crabrix/runtime';
import { type Backend, unsupported } from './backend.ts';
import { Job } from './job.ts';
import type { JobLimits } from './limits.ts';

export type Progress = Omit<Extract<Readiness, { state: 'loading' }>, 'state'>;

export type BackendLoader = (report: (progress: Progress) => void, signal: AbortSignal) => Promise<Backend>;

export type EngineTraits = Pick<Engine, 'name' | 'version'> &
  Partial<Pick<Engine, 'operations' | 'cargo' | 'sandboxed' | 'fallback'>>;

/** What a compiler alone can do. */
export const RUSTC_OPERATIONS: readonly Operation[] = ['check', 'build', 'run', 'test', 'debug'];

/** An engine that loads its backend on first need. */
export class LazyEngine implements Engine {
  readonly operations: readonly Operation[];
  readonly cargo: boolean;
  readonly sandboxed: boolean;
  readonly fallback?: string;
  readonly name: Engine['name'];
  readonly version: string;
  readiness: Readiness = { state: 'idle' };
  readonly #limits: JobLimits;
  readonly #load: BackendLoader;
  readonly #listeners = new Set<(readiness: Readiness) => void>();
  readonly #jobs = new Set<Job>();
  readonly #closing = new AbortController();
  #backend?: Promise<Backend>;

  constructor(traits: EngineTraits, limits: JobLimits, load: BackendLoader) {
    this.name = traits.name;
    this.version = traits.version;
    this.operations = traits.operations ?? RUSTC_OPERATIONS;
    this.cargo = traits.cargo ?? false;
    this.sandboxed = traits.sandboxed ?? true;
    this.fallback = traits.fallback;
    this.#limits = limits;
    this.#load = load;
  }

  onReadiness(listener: (readiness: Readiness) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  async prepare(): Promise<void> {
    await this.#loaded();
  }

  start(request: JobRequest, listener: (event: JobEvent) => void): EngineJob {
    const job = new Job(request, listener, this.#limits, async () => {
      if (!this.operations.includes(request.operation)) return this.#lacks(request.operation);
      if (this.readiness.state !== 'ready') listener({ kind: 'state', state: 'preparing' });
      return this.#loaded();
    });
    this.#jobs.add(job);
    void job.result.then(() => this.#jobs.delete(job));
    return job;
  }

  forget(roomId: string): void {
    this.#backend?.then((backend) => backend.forget?.(roomId)).catch(() => {});
  }

  close(): void {
    this.#closing.abort(new CrabrixError('RUNTIME_UNAVAILABLE', 'The engine is closed.', { retryable: false }));
    for (const job of this.#jobs) job.stop();
    this.#backend?.then(
      (backend) => backend.close(),
      () => {},
    );
  }

  #lacks(operation: Operation): JobResult {
    const component = operation === 'format' ? 'rustfmt' : operation;
    const remedy =
      this.name === 'native'
        ? `Install it there with \`rustup component add ${component}\``
        : 'Run the job on a native engine, which `crabrix runner` offers';
    return unsupported(`This ${this.name} engine has no ${component}. ${remedy}.`);
  }

  async #loaded(): Promise<Backend> {
    const { signal } = this.#closing;
    signal.throwIfAborted();
    this.#backend ??= this.#load((progress) => this.#announce({ state: 'loading', ...progress }), signal).then(
      (backend) => {
        this.#announce({ state: 'ready' });
        return backend;
      },
      (cause) => {
        this.#backend = undefined;
        const { code, message } = CrabrixError.from(cause);
        this.#announce({ state: 'failed', message });
        if (code === 'RUNTIME_UNAVAILABLE') throw cause;
        throw new CrabrixError('RUNTIME_UNAVAILABLE', message, { cause, action: 'Try again.' });
      },
    );
    return this.#backend;
  }

  #announce(readiness: Readiness): void {
    this.readiness = readiness;
    for (const listener of this.#listeners) listener(readiness);
  }
}
