import { MIB } from '../../limits.ts';
import type { CompilerExports } from '../../toolchain/bundle.ts';

/** A memory cannot shrink, so one that has grown past this is given up. */
const MAX_KEPT_BYTES = 256 * MIB;

type Calls = Record<string, CallableFunction>;

/**
 * An instance of the compiler's module that serves one task after another. A new one would have the system hand it
 * over 100 MB page by page, and would forget which of its functions are worth optimising.
 */
export class Machine {
  readonly memory: WebAssembly.Memory;
  /** The module's only state is its memory and its stack pointer. */
  readonly #image: Uint8Array;
  readonly #stackTop: number;
  readonly #exports: CompilerExports;
  #calls: Calls = {};

  constructor(compiler: WebAssembly.Module) {
    const forward = (name: string) => [name, (...args: unknown[]) => this.#calls[name]?.(...args)];
    const imports = Object.fromEntries(WebAssembly.Module.imports(compiler).map(({ name }) => forward(name)));
    this.#exports = new WebAssembly.Instance(compiler, { wasi_snapshot_preview1: imports }).exports as CompilerExports;
    this.memory = this.#exports.memory;
    this.#image = new Uint8Array(this.memory.buffer).slice();
    this.#stackTop = this.#exports.sp.value;
  }

  get heapStart(): number {
    return this.#image.length;
  }

  /** The instance as the WASI shim expects it, with these calls for its imports. */
  connect(calls: Calls): { exports: { memory: WebAssembly.Memory; _start(): void } } {
    this.#calls = calls;
    return { exports: { memory: this.memory, _start: this.#exports.s } };
  }

  /** Puts back every byte, so that nothing of a task reaches the next. False if it is not worth keeping. */
  reset(): boolean {
    this.#calls = {};
    if (this.memory.buffer.byteLength > MAX_KEPT_BYTES) return false;
    new Uint8Array(this.memory.buffer).fill(0, this.heapStart).set(this.#image);
    this.#exports.sp.value = this.#stackTop;
    return true;
  }
}
