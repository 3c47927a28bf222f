import type { Backend, Execution, Invocation, Observer } from '../backend.ts';
import { DEBUG_CRATE } from '../debug/crate.ts';
import { CompilerOutput } from '../diagnostics.ts';
import type { JobLimits } from '../limits.ts';
import type { SupportCrate } from '../support-crate.ts';
import { type Members, metadataLibrary } from '../toolchain/archive.ts';
import type { Toolchain } from '../toolchain/bundle.ts';
import { libraryName, programCommand, supportCommand, UNWIND_CRATE } from './arguments.ts';
import { explainAge } from './features.ts';
import type { Ending, Report, Task, TaskWorker } from './task.ts';
import { Verdict } from './verdict.ts';

export class WasmBackend implements Backend {
  readonly explain = explainAge;
  readonly #toolchain: Toolchain;
  readonly #spawn: () => TaskWorker;
  readonly #limits: JobLimits;
  readonly #support: Members = new Map();
  #idle?: TaskWorker;

  constructor(toolchain: Toolchain, spawn: () => TaskWorker, limits: JobLimits) {
    this.#toolchain = toolchain;
    this.#spawn = spawn;
    this.#limits = limits;
  }

  prepare(signal: AbortSignal): Promise<void> {
    return this.#compileSupport(UNWIND_CRATE, signal);
  }

  async #compileSupport(crate: SupportCrate, signal: AbortSignal): Promise<void> {
    if (this.#support.has(libraryName(crate))) return;
    const task = { ...supportCommand(crate), files: { [`${crate.name}.rs`]: crate.source } };
    const output = new CompilerOutput(() => {});
    const ending = await this.#perform(task, signal, (report) => 'bytes' in report && output.write(report.bytes));
    if (ending.cause !== 'exit' || !ending.artifact) {
      const reason = output.other.trim() || (ending.cause === 'trap' ? ending.message : ending.cause);
      throw new Error(`The wasm engine could not start on this device (${reason}).`);
    }
    this.#support.set(libraryName(crate), metadataLibrary(ending.artifact));
  }

  execute(invocation: Invocation, observer: Observer): Execution {
    const { files, stdin } = invocation;
    const killing = new AbortController();
    const debug = invocation.debug && {
      breakpoints: new Uint8Array(new SharedArrayBuffer(invocation.debug.breakpoints.length)),
      action: new Int32Array(new SharedArrayBuffer(4)),
    };
    debug?.breakpoints.set(invocation.debug?.breakpoints ?? []);
    const run = async () => {
      if (debug) await this.#compileSupport(DEBUG_CRATE, killing.signal);
      const { rewriteCrate } = await import('../edition/index.ts');
      const given = { ...files, ...invocation.debug?.sources };
      const crate = rewriteCrate({ sources: given, root: invocation.entryFile, edition: invocation.edition });
      const verdict = new Verdict(invocation, observer, this.#limits, crate);
      const command = programCommand(invocation);
      const sources = { ...invocation.debug?.sources, ...crate.sources };
      const task = { ...command, args: [...command.args, ...crate.args], files, sources, debug, stdin };
      return verdict.result(await this.#perform(task, killing.signal, (report) => verdict.hear(report)));
    };
    return {
      result: run(),
      kill: () => killing.abort(),
      resume(action) {
        if (!debug) return;
        Atomics.store(debug.action, 0, action);
        Atomics.notify(debug.action, 0);
      },
      setBreakpoints: (table) => debug?.breakpoints.set(table),
    };
  }

  close(): void {
    this.#idle?.terminate();
    this.#idle = undefined;
  }

  /** A worker is kept for the next task unless it had to be killed, which is the only way to interrupt the module. */
  #perform(
    task: Omit<Task, 'toolchain' | 'support' | 'limits'>,
    signal: AbortSignal,
    hear: (report: Report) => void,
  ): Promise<Ending> {
    signal.throwIfAborted();
    const worker = this.#idle ?? this.#spawn();
    this.#idle = undefined;
    return new Promise((resolve, reject) => {
      const fail = (cause: unknown) => {
        worker.terminate();
        reject(cause);
      };
      const abort = () => fail(signal.reason);
      const onReport = (report: Report) => {
        if (signal.aborted) return;
        if (report.kind !== 'end') return hear(report);
        signal.removeEventListener('abort', abort);
        // A worker would hold on to a large memory until it next collects garbage.
        if (this.#idle || report.ending.cause === 'memory' || report.ending.cause === 'depth') worker.terminate();
        else {
          worker.rest();
          this.#idle = worker;
        }
        resolve(report.ending);
      };
      signal.addEventListener('abort', abort);
      worker.perform(
        { ...task, toolchain: this.#toolchain, support: this.#support, limits: this.#limits },
        onReport,
        fail,
      );
    });
  }
}
