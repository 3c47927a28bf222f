import { sha256, toHex } from '@crabrix/protocol';
import type { JobResult } from '@crabrix/runtime';
import type { Observer } from '../backend.ts';
import type { LibraryStore } from '../crates/set.ts';
import { DEBUG_CRATE } from '../debug/crate.ts';
import type { RustcDiagnostic } from '../diagnostics.ts';
import type { JobLimits } from '../limits.ts';
import { type SupportCrate, supportArguments } from '../support-crate.ts';
import { metadataLibrary } from '../toolchain/archive.ts';
import type { Toolchain } from '../toolchain/bundle.ts';
import { TOOLCHAIN } from '../toolchain/pin.ts';
import { allocatorArguments, engineCommand, featureArguments, UNWIND_CRATE } from './arguments.ts';
import type { Controls } from './controls.ts';
import { ARGUMENTS_FILE, STD_FACADE, TEST_FACADE } from './facades.ts';
import { storedLibrary } from './stored.ts';
import { SYSTEM_FOLDER, type Task } from './task.ts';
import { Verdict } from './verdict.ts';
import type { WorkerPool } from './workers.ts';

/** A compiled library, in shared memory. */
export interface Library {
  file: string;
  bytes: Uint8Array;
  /** Those of its files that had to be rewritten. */
  rewritten?: Record<string, string>;
}

/** One crate, and what to do with it. */
export interface Compilation extends Pick<Task, 'goal' | 'args' | 'files' | 'sources' | 'rewrite' | 'stable'> {
  env?: string[];
  /** The unstable features to turn on. */
  features?: string[];
  /** Every library that it needs, also through others. */
  libraries?: Library[];
  /** Whether to catch undefined behaviour, which is several times slower. */
  checked?: boolean;
  /** Whether its code may call `env::args`. */
  readsArguments?: boolean;
  program?: { args?: string[]; stdin?: string };
  /** The project's text files, in which a fault is placed. */
  texts?: Record<string, string>;
}

export interface Compiled {
  result: JobResult;
  /** The files that the compiler opened. */
  read: string[];
  rewritten: Record<string, string>;
  /** The library, if that was the goal and it compiled. */
  archive?: Uint8Array;
}

export const DEAF: Observer = { diagnostic() {}, running() {}, output() {}, fault() {}, debugger() {} };

export const DEBUG_LIBRARY = `${SYSTEM_FOLDER}/lib${DEBUG_CRATE.name}.rlib`;

export function digest(value: unknown): string {
  return toHex(sha256(JSON.stringify(value))).slice(0, 32);
}

/** The pinned rustc and its interpreter, as calls. */
export class Compiler {
  readonly limits: JobLimits;
  readonly #toolchain: Toolchain;
  readonly #workers: WorkerPool;
  readonly #store: LibraryStore;
  readonly #support = new Map<SupportCrate, Library>();

  constructor(toolchain: Toolchain, workers: WorkerPool, store: LibraryStore, limits: JobLimits) {
    this.limits = limits;
    this.#toolchain = toolchain;
    this.#workers = workers;
    this.#store = store;
  }

  async prepare(signal: AbortSignal): Promise<void> {
    await this.#compileSupport(UNWIND_CRATE, signal);
  }

  async compile(compilation: Compilation, controls: Controls, observer: Observer): Promise<Compiled> {
    if (compilation.goal !== 'library') return this.#perform(compilation, controls, observer);
    const heard: RustcDiagnostic[] = [];
    const compiled = await this.#perform(compilation, controls, { ...DEAF, diagnostic: (each) => heard.push(each) });
    // A `no_std` crate does not know the features of the libraries that it leaves out.
    const unknown = new Set(heard.map(({ message }) => /^unknown feature `(\w+)`/.exec(message)?.[1]));
    const features = compilation.features?.filter((feature) => !unknown.has(feature));
    if (features?.length !== compilation.features?.length) {
      return this.compile({ ...compilation, features }, controls, observer);
    }
    for (const diagnostic of heard) observer.diagnostic(diagnostic);
    return compiled;
  }

  async #perform(compilation: Compilation, { signal, debug, input }: Controls, observer: Observer): Promise<Compiled> {
    const {
      goal,
      features = [],
      env = [],
      checked = false,
      texts = {},
      program,
      readsArguments,
      ...crate
    } = compilation;
    const isProgram = goal === 'run' || goal === 'check';
    const programArgs = program?.args ?? [];
    const externs = [
      ...(isProgram ? [['force', UNWIND_CRATE] as const] : []),
      ...(readsArguments ? [['noprelude', STD_FACADE] as const] : []),
      ...(crate.args.includes('--test') && programArgs.length > 0 ? [['noprelude', TEST_FACADE] as const] : []),
    ];
    for (const support of [...externs.map(([, each]) => each), ...(debug ? [DEBUG_CRATE] : [])]) {
      await this.#compileSupport(support, signal);
    }
    // A library may link to a support crate that this one does not name.
    const libraries = [...(crate.libraries ?? []), ...this.#support.values()];
    const commandLine = new TextEncoder().encode([crate.args[0], ...programArgs].join('\0'));
    const engine = engineCommand(goal, checked);
    const task: Task = {
      ...crate,
      toolchain: this.#toolchain,
      limits: this.limits,
      goal,
      args: [
        ...crate.args,
        ...featureArguments(features),
        ...externs.map(([option, { name }]) => `--extern=${option}:${name}=${SYSTEM_FOLDER}/lib${name}.rlib`),
        ...engine.args,
        ...(isProgram && checked && crate.rewrite ? allocatorArguments(texts[crate.rewrite.root]) : []),
      ],
      env: [...env, ...engine.env],
      libraries: new Map(libraries.map(({ file, bytes }) => [file, bytes])).set(ARGUMENTS_FILE, commandLine),
      ...(goal === 'run' && {
        rewritten: Object.assign({}, ...libraries.map(({ rewritten }) => rewritten)),
        program: { stdin: program?.stdin ?? '', mailbox: input?.mailbox },
        debug,
      }),
    };
    const verdict = new Verdict(texts, observer, this.limits);
    const ending = await this.#workers.perform(task, signal, (report) =>
      report.kind === 'reading' ? input?.request() : verdict.hear(report),
    );
    const result = verdict.result(ending);
    const archive = result.outcome === 'ok' && ending.metadata ? metadataLibrary(ending.metadata) : undefined;
    return { result, read: ending.read, rewritten: ending.rewritten, archive };
  }

  async #compileSupport(crate: SupportCrate, signal: AbortSignal): Promise<void> {
    if (this.#support.has(crate)) return;
    const args = [...supportArguments(crate), '--cfg=miri', '-Cmetadata=crabrix'];
    const sources = { [`${crate.name}.rs`]: crate.source };
    const key = digest([TOOLCHAIN.bundleSha256, engineCommand('library', false), args, sources]);
    const { bytes } = await storedLibrary(this.#store, key, async () => {
      const { result, archive } = await this.#perform(
        { goal: 'library', args, files: new Map(), sources },
        { signal },
        DEAF,
      );
      if (archive) return archive;
      throw new Error(`The wasm engine could not start on this device. ${result.message ?? ''}`.trim());
    });
    this.#support.set(crate, { file: `lib${crate.name}.rlib`, bytes });
  }
}
