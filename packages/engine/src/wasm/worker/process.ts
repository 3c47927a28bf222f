import { ConsoleStdout, OpenFile, WASI, WASIProcExit, wasi } from '@bjorn3/browser_wasi_shim';
import { MIB } from '../../limits.ts';
import { collect } from '../stdin.ts';
import type { Exit, Report, Task } from '../task.ts';
import { Device, FileSystem, Stdin } from './file-system.ts';
import { callDepth, MIRI_CFG_ADDRESS, PROGRAM_STDERR_ADDRESSES, START_TIME_ADDRESS } from './layout.ts';
import { Machine } from './machine.ts';
import { Translation } from './translation.ts';

const PAGE_BYTES = 65_536;

/** The compiler's own share of the memory, on top of the program's. */
const COMPILER_BYTES = 160 * MIB;

/** What a small program ends up with, and how far each later growth looks ahead. */
const USUAL_BYTES = 112 * MIB;
const SPARE_BYTES = 16 * MIB;

/** The interpreter keeps frames on its heap. About this many of the smallest fit in a native stack of 8 MiB. */
const MAX_CALL_DEPTH = 200_000;

/** Starting a process opens the null device, and `env::current_exe` looks for the link. */
const LINUX_FILES = /^(dev\/(null|zero|full|u?random|tty|std(in|out|err))|proc\/self\/exe)$/;

let kept: Machine | undefined;

/** Runs the compiler's module to its end, blocking this worker meanwhile. */
export function performTask(task: Task, report: (report: Report) => void): void {
  const machine = kept ?? new Machine(task.toolchain.compiler);
  kept = undefined;
  new Process(machine, task, report).run();
  if (machine.reset()) kept = machine;
}

class Process {
  readonly #machine: Machine;
  readonly #task: Task;
  readonly #translation: Translation;
  readonly #files: FileSystem;
  readonly #wasi: WASI;
  #running = false;
  #programWrites = false;
  #scratchLeft: number;
  #heapEnd: number;
  #limit?: 'memory' | 'depth';
  #lacking?: string;

  constructor(machine: Machine, task: Task, report: (report: Report) => void) {
    const translation = new Translation(task, report);
    const { stdin = '', mailbox } = task.program ?? {};
    const typed = () => {
      if (!mailbox) return new Uint8Array();
      translation.report({ kind: 'reading' });
      return collect(mailbox);
    };
    this.#machine = machine;
    this.#heapEnd = machine.heapStart;
    this.#task = task;
    this.#translation = translation;
    this.#scratchLeft = task.limits.scratchBytes;
    this.#files = new FileSystem(task, translation.sources, (bytes) => translation.report({ kind: 'debugger', bytes }));
    const descriptors = [
      new Stdin(stdin, typed),
      new ConsoleStdout((bytes) => (this.#running || task.goal === 'expand') && translation.output('stdout', bytes)),
      new ConsoleStdout((bytes) =>
        this.#programWrites ? translation.output('stderr', bytes) : translation.compiler.write(bytes),
      ),
      this.#files.project,
      this.#files.system,
    ];
    this.#wasi = new WASI(['miri', ...translation.args], task.env, descriptors, { debug: false });
  }

  run(): void {
    const exit = this.#execute();
    const { compiler, rewritten } = this.#translation;
    const { read, metadata } = this.#files;
    this.#translation.report({ kind: 'end', ending: { ...exit, remarks: compiler.other, read, rewritten, metadata } });
  }

  #execute(): Exit {
    try {
      // Projects skip or shrink their tests under `cfg(miri)`, which would turn a failure into a pass.
      new Uint8Array(this.#memory.buffer)[MIRI_CFG_ADDRESS] = '_'.charCodeAt(0);
      return { cause: 'exit', code: this.#wasi.start(this.#machine.connect(this.#imports())) };
    } catch (error) {
      if (this.#lacking) return { cause: 'lacking', path: this.#lacking };
      return this.#limit ? { cause: this.#limit } : { cause: 'trap', message: String(error) };
    }
  }

  get #memory(): WebAssembly.Memory {
    return this.#machine.memory;
  }

  get #view(): DataView {
    return new DataView(this.#memory.buffer);
  }

  #imports(): Record<string, CallableFunction> {
    const shim = this.#wasi.wasiImport as object as Record<
      'clock_time_get' | 'fd_write' | 'fd_filestat_set_size' | 'path_open' | 'path_filestat_get',
      CallableFunction
    >;
    return {
      ...shim,
      // The patched module calls this import in place of `memory.grow`.
      fd_datasync: (pages: number) => this.#grow(pages),
      // The shim counts UTF-16 units here, too few for an entry file with a name outside ASCII.
      args_sizes_get: (count: number, bytes: number) => {
        const { args } = this.#wasi;
        this.#view.setUint32(count, args.length, true);
        this.#view.setUint32(bytes, new TextEncoder().encode(args.join('')).length + args.length, true);
        return wasi.ERRNO_SUCCESS;
      },
      clock_time_get: (clock: number, precision: bigint, address: number) => {
        if (address === START_TIME_ADDRESS && !this.#running) this.#begin();
        return shim.clock_time_get(clock, precision, address);
      },
      fd_write: (fd: number, buffers: number, count: number, written: number) => {
        this.#programWrites = this.#running && PROGRAM_STDERR_ADDRESSES.includes(buffers);
        const bytes = wasi.Ciovec.read_bytes_array(this.#view, buffers, count).reduce(
          (sum, { buf_len }) => sum + buf_len,
          0,
        );
        if (!this.#reserve(fd, (position) => position + bytes)) return wasi.ERRNO_NOSPC;
        return shim.fd_write(fd, buffers, count, written);
      },
      fd_filestat_set_size: (fd: number, size: bigint) =>
        this.#reserve(fd, () => Number(size)) ? shim.fd_filestat_set_size(fd, size) : wasi.ERRNO_NOSPC,
      path_open: (fd: number, flags: number, path: number, length: number, ...rest: unknown[]) =>
        this.#unlessLacking(shim.path_open(fd, flags, path, length, ...rest), path, length),
      path_filestat_get: (fd: number, flags: number, path: number, length: number, ...rest: unknown[]) =>
        this.#unlessLacking(shim.path_filestat_get(fd, flags, path, length, ...rest), path, length),
      // The shim's version spins, and never stores the number of events. The module uses it only to sleep.
      poll_oneoff: (subscriptions: number, events: number, _count: number, stored: number) => {
        const { userdata, eventtype, timeout } = wasi.Subscription.read_bytes(this.#view, subscriptions);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(timeout) / 1e6);
        new wasi.Event(userdata, wasi.ERRNO_SUCCESS, eventtype).write_bytes(this.#view, events);
        this.#view.setUint32(stored, 1, true);
        return wasi.ERRNO_SUCCESS;
      },
    };
  }

  #begin(): void {
    if (this.#task.goal !== 'run') throw new WASIProcExit(0);
    this.#running = true;
    this.#files.restoreOriginals();
    this.#translation.report({ kind: 'running' });
  }

  /** Ends the program, which would otherwise fail, or pass over its own checks, for an error that Linux never gives. */
  #unlessLacking(errno: number, address: number, length: number): number {
    if (!this.#running || errno !== wasi.ERRNO_NOENT) return errno;
    const path = new TextDecoder().decode(new Uint8Array(this.#memory.buffer, address, length));
    if (!LINUX_FILES.test(path)) return errno;
    this.#lacking = `/${path}`;
    throw new Error(this.#lacking);
  }

  /** Hands pages to the module's allocator. The memory itself grows in large steps, as each can set off a collection. */
  #grow(pages: number): number {
    const size = this.#memory.buffer.byteLength;
    const start = this.#heapEnd;
    const end = start + pages * PAGE_BYTES;
    const tooDeep = this.#running && callDepth(this.#view) > MAX_CALL_DEPTH;
    // This stands if the device refuses the growth, too.
    this.#limit = tooDeep ? 'depth' : 'memory';
    if (tooDeep || end > COMPILER_BYTES + this.#task.limits.memoryBytes) throw new RangeError(this.#limit);
    if (end > size) this.#memory.grow((Math.max(USUAL_BYTES, end + SPARE_BYTES) - size) / PAGE_BYTES);
    this.#limit = undefined;
    this.#heapEnd = end;
    return start / PAGE_BYTES;
  }

  /** Charges a program for making a file longer. */
  #reserve(fd: number, end: (position: number) => number): boolean {
    const open = this.#wasi.fds[fd];
    if (!this.#running || !(open instanceof OpenFile) || open.file instanceof Device) return true;
    const growth = Math.max(0, end(Number(open.file_pos)) - open.file.data.length);
    if (growth > this.#scratchLeft) return false;
    this.#scratchLeft -= growth;
    return true;
  }
}
