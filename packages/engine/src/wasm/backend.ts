import type { JobResult } from '@crabrix/runtime';
import { type Backend, type Driver, type Execution, type Invocation, type Observer, runsProgram } from '../backend.ts';
import type { CrateSource, LibraryStore } from '../crates/set.ts';
import type { JobLimits } from '../limits.ts';
import { rustcArguments } from '../rustc-arguments.ts';
import type { Toolchain } from '../toolchain/bundle.ts';
import { defaultProfile, profileArguments } from './arguments.ts';
import { performCargo } from './cargo/job.ts';
import { Libraries } from './cargo/libraries.ts';
import { Compiler, DEBUG_LIBRARY } from './compiler.ts';
import { launch } from './controls.ts';
import { READS_ARGUMENTS } from './facades.ts';
import { explainAge, stabilisedFeatures } from './features.ts';
import { Sources } from './sources.ts';
import type { TaskWorker } from './task.ts';
import { WorkerPool } from './workers.ts';

/** What the backend needs of a browser or of Node. */
export interface Device {
  spawn(): TaskWorker;
  cores: number;
  loadCrates: CrateSource;
  store: LibraryStore;
}

/** Between jobs. Each holds over 100 MB. */
const KEPT_WORKERS = 2;

export class WasmBackend implements Backend {
  readonly explain = explainAge;
  readonly heeds = ['args', 'release', 'interactive'] as const;
  readonly #workers: WorkerPool;
  readonly #compiler: Compiler;
  readonly #libraries: Libraries;

  constructor(toolchain: Toolchain, device: Device, limits: JobLimits) {
    this.#workers = new WorkerPool(device.spawn);
    this.#compiler = new Compiler(toolchain, this.#workers, device.store, limits);
    this.#libraries = new Libraries(this.#compiler, device);
  }

  prepare(signal: AbortSignal): Promise<void> {
    return this.#compiler.prepare(signal);
  }

  execute(invocation: Invocation, observer: Observer): Execution {
    const { tree = [], files: texts, entryFile: root, edition, library, debug, args, stdin } = invocation;
    const sources = new Sources(tree, texts);
    const paths = sources.reach(root);
    return launch(invocation, async (controls) => {
      const compiling = this.#compiler.compile(
        {
          goal: library ? 'library' : runsProgram(invocation) ? 'run' : 'check',
          args: [...rustcArguments(invocation, DEBUG_LIBRARY), ...profileArguments(defaultProfile(invocation.release))],
          features: stabilisedFeatures(edition),
          files: sources.files,
          sources: debug?.sources,
          rewrite: { root, edition, paths },
          checked: !debug && sources.hasUnsafe(paths),
          readsArguments: sources.mention(READS_ARGUMENTS, paths),
          program: { args, stdin },
          texts,
        },
        controls,
        observer,
      );
      return (await compiling.finally(() => this.#workers.trim(KEPT_WORKERS))).result;
    });
  }

  cargo(driver: Driver): Promise<JobResult> {
    return performCargo(driver, this.#compiler, this.#libraries).finally(() => this.#workers.trim(KEPT_WORKERS));
  }

  forget(): void {
    this.#libraries.forget();
  }

  close(): void {
    this.#workers.trim(0);
  }
}
