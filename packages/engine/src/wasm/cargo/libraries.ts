import type { JobResult } from '@crabrix/runtime';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Observer } from '../../backend.ts';
import { CRATE_BUNDLE, CrateSet, type CrateSource, type LibraryStore } from '../../crates/set.ts';
import type { RustcDiagnostic } from '../../diagnostics.ts';
import { share } from '../../toolchain/bundle.ts';
import { TOOLCHAIN } from '../../toolchain/pin.ts';
import { engineCommand } from '../arguments.ts';
import { type Compilation, type Compiler, DEAF, digest, type Library } from '../compiler.ts';
import type { Controls } from '../controls.ts';
import type { Sources } from '../sources.ts';
import { storedLibrary } from '../stored.ts';

export interface BuiltLibrary extends Library {
  /** Changes whenever what is compiled against it must be compiled again. */
  fingerprint: string;
  /** The project's files that it is made of. */
  read: string[];
}

/** A library that did not compile. */
export class BuildFailure extends Error {
  readonly result: JobResult;

  constructor(result: JobResult) {
    super(result.message);
    this.result = result;
  }
}

export interface LinkedCompilation extends Compilation {
  libraries: BuiltLibrary[];
}

export interface LibraryOrder {
  file: string;
  compilation: LinkedCompilation;
  controls: Controls;
  /** Called unless the library is there already. */
  onCompile(): void;
}

interface Remembered {
  library: BuiltLibrary;
  warnings: RustcDiagnostic[];
}

/** Each worker takes over 100 MB. */
const MAX_WORKERS = 4;
const MAX_REMEMBERED = 128;

/** Compiles a library only when it has changed. A room's own stay in memory; the set's are also kept on the device. */
export class Libraries {
  /** Keeps compilers to the device's cores. */
  readonly inTurn: LimitFunction;
  readonly #compiler: Compiler;
  readonly #store: LibraryStore;
  readonly #loadCrates: CrateSource;
  readonly #remembered = new Map<string, Remembered>();
  #crates?: CrateSet;

  constructor(compiler: Compiler, device: { cores: number; store: LibraryStore; loadCrates: CrateSource }) {
    this.inTurn = pLimit(Math.min(MAX_WORKERS, device.cores));
    this.#compiler = compiler;
    this.#store = device.store;
    this.#loadCrates = device.loadCrates;
  }

  async crates(...loading: Parameters<CrateSource>): Promise<CrateSet> {
    this.#crates ??= new CrateSet(await this.#loadCrates(...loading));
    return this.#crates;
  }

  async pinned(order: LibraryOrder, observer: Observer): Promise<BuiltLibrary> {
    const generated = Object.values(order.compilation.sources ?? {});
    const key = digest([
      TOOLCHAIN.bundleSha256,
      CRATE_BUNDLE.sha256,
      engineCommand('library', false),
      keyOf(order),
      ...generated,
    ]);
    const remembered = this.#recall(key);
    if (remembered) return remembered.library;
    const stored = await storedLibrary(this.#store, key, async () => (await this.#compile(order, observer)).archive);
    const library = { file: order.file, ...stored, read: [] };
    this.#remember(key, { library, warnings: [] });
    return library;
  }

  async local(order: LibraryOrder, sources: Sources, observer: Observer): Promise<BuiltLibrary> {
    const key = keyOf(order);
    // A new file can change what `mod` means, so the list of paths counts too.
    const fingerprint = (read: string[]) =>
      digest([
        key,
        [...sources.files.keys()],
        read.map((path) => order.compilation.sources?.[path] ?? sources.hash(path)),
      ]);
    const remembered = this.#recall(key);
    if (remembered && remembered.library.fingerprint === fingerprint(remembered.library.read)) {
      for (const warning of remembered.warnings) observer.diagnostic(warning);
      return remembered.library;
    }
    const warnings: RustcDiagnostic[] = [];
    const diagnostic = (each: RustcDiagnostic) => {
      warnings.push(each);
      observer.diagnostic(each);
    };
    const { archive, read, rewritten } = await this.#compile(order, { ...DEAF, diagnostic });
    const own = Object.fromEntries(Object.entries(rewritten).filter(([path]) => read.includes(path)));
    const library = { file: order.file, bytes: share(archive), fingerprint: fingerprint(read), read, rewritten: own };
    this.#remember(key, { library, warnings });
    return library;
  }

  forget(): void {
    this.#remembered.clear();
  }

  async #compile({ compilation, controls, onCompile }: LibraryOrder, observer: Observer) {
    const { archive, ...compiled } = await this.inTurn(() => {
      controls.signal.throwIfAborted();
      onCompile();
      return this.#compiler.compile(compilation, controls, observer);
    });
    if (!archive) throw new BuildFailure(compiled.result);
    return { archive, ...compiled };
  }

  #recall(key: string): Remembered | undefined {
    const remembered = this.#remembered.get(key);
    if (remembered) this.#remember(key, remembered);
    return remembered;
  }

  #remember(key: string, remembered: Remembered): void {
    this.#remembered.delete(key);
    this.#remembered.set(key, remembered);
    for (const oldest of [...this.#remembered.keys()].slice(0, -MAX_REMEMBERED)) this.#remembered.delete(oldest);
  }
}

function keyOf({ compilation: { args, env, features, checked, readsArguments, libraries } }: LibraryOrder): string {
  return digest([
    args,
    env,
    features,
    checked,
    libraries.map(({ fingerprint }) => fingerprint),
    ...(readsArguments ? ['arguments'] : []),
  ]);
}
