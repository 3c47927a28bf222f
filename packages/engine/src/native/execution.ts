import { writeFileSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { availableParallelism, constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { JobResult } from '@crabrix/runtime';
import {
  COMPILE_ERROR,
  COMPILED,
  type Execution,
  engineError,
  exited,
  type Invocation,
  type Observer,
  outOfMemory,
  runsProgram,
  STACK_OVERFLOW,
} from '../backend.ts';
import { DEBUG_CRATE, DEVICES } from '../debug/crate.ts';
import { CompilerOutput } from '../diagnostics.ts';
import { type JobLimits, MIB } from '../limits.ts';
import { rustcArguments } from '../rustc-arguments.ts';
import { supportArguments } from '../support-crate.ts';
import type { Machine } from './machine.ts';
import { CHANNEL_FD, type Confinement, readOnly, Sandbox } from './sandbox.ts';

/** Where the job's folder on the host appears in the sandbox. */
const BUILD_FOLDER = '/target';
const PROGRAM = `${BUILD_FOLDER}/program`;
const DEBUG_LIBRARY = 'libdebug.rlib';

const LINKER = ['/bin', '/usr/bin', '/usr/libexec', '/etc/alternatives'];
const COMPILER_CAPS = { memoryBytes: 4096 * MIB, fileBytes: 256 * MIB };
const ABORTED = 128 + constants.signals.SIGABRT;

/** What the executions of one engine share. */
export interface NativeContext {
  machine: Machine;
  limits: JobLimits;
  debugLibrary?: Buffer;
}

/** rustc in one sandbox, then the program in another that sees neither the compiler nor the system's programs. */
export class NativeExecution implements Execution {
  readonly result: Promise<JobResult>;
  readonly #context: NativeContext;
  readonly #invocation: Invocation;
  readonly #observer: Observer;
  #breakpoints?: Uint8Array;
  #folder = '';
  #sandbox?: Sandbox;
  #running = false;
  #killed = false;

  constructor(context: NativeContext, invocation: Invocation, observer: Observer) {
    this.#context = context;
    this.#invocation = invocation;
    this.#observer = observer;
    this.#breakpoints = invocation.debug?.breakpoints;
    this.result = this.#perform();
  }

  kill(): void {
    this.#killed = true;
    this.#sandbox?.kill();
  }

  resume(action: number): void {
    this.#sandbox?.stream(CHANNEL_FD).write(Uint8Array.of(action));
  }

  setBreakpoints(table: Uint8Array): void {
    this.#breakpoints = table;
    // In place, since the program has the file mapped.
    if (this.#running) writeFileSync(join(this.#folder, DEVICES.breakpoints), table, { flag: 'r+' });
  }

  async #perform(): Promise<JobResult> {
    const invocation = this.#invocation;
    this.#folder = await mkdtemp(join(tmpdir(), 'crabrix-job-'));
    try {
      if (invocation.debug) await this.#provideDebugLibrary();
      const output = invocation.operation === 'check' ? ['--emit=metadata'] : [];
      const args = [...rustcArguments(invocation, `${BUILD_FOLDER}/${DEBUG_LIBRARY}`), ...output, '-o', PROGRAM];
      const compiled = await this.#compile({ ...invocation.files, ...invocation.debug?.sources }, args);
      return compiled === COMPILED && runsProgram(invocation) ? await this.#run() : compiled;
    } finally {
      this.#running = false;
      await rm(this.#folder, { recursive: true, force: true });
    }
  }

  async #provideDebugLibrary(): Promise<void> {
    const path = join(this.#folder, DEBUG_LIBRARY);
    if (this.#context.debugLibrary) return writeFile(path, this.#context.debugLibrary);
    const args = [...supportArguments(DEBUG_CRATE), '-O', '-o', `${BUILD_FOLDER}/${DEBUG_LIBRARY}`];
    // Only this crate gets unstable features; the user's code is compiled as stable Rust.
    const unstable = ['--setenv', 'RUSTC_BOOTSTRAP', '1'];
    const result = await this.#compile({ [`${DEBUG_CRATE.name}.rs`]: DEBUG_CRATE.source }, args, unstable);
    if (result !== COMPILED) throw new Error(`This rustc cannot build the debugger. ${result.message ?? ''}`.trim());
    this.#context.debugLibrary = await readFile(path);
  }

  async #compile(files: Record<string, string>, args: string[], options: string[] = []): Promise<JobResult> {
    const { machine, limits } = this.#context;
    const toolchain = ['bin/rustc', 'lib'].flatMap((part) => [
      '--ro-bind',
      join(machine.sysroot, part),
      `/rust/${part}`,
    ]);
    const sandbox = this.#confine(limits.compileMs, {
      ...COMPILER_CAPS,
      command: ['/rust/bin/rustc', ...args],
      files,
      options: [
        ...[...readOnly(LINKER), ...toolchain, '--bind', this.#folder, BUILD_FOLDER],
        ...['--setenv', 'PATH', '/usr/bin:/bin', ...options],
      ],
      oneProcess: false,
    });
    let failed = false;
    const output = new CompilerOutput((diagnostic) => {
      failed ||= diagnostic.level === 'error';
      this.#observer.diagnostic(diagnostic);
    });
    sandbox.stream(0).end();
    sandbox.stream(2).on('data', (bytes) => output.write(bytes));
    const code = await sandbox.exitCode;
    if (code === 0) return COMPILED;
    if (failed) return COMPILE_ERROR;
    if (/memory allocation of|out of memory/.test(output.other)) return outOfMemory({ ...limits, ...COMPILER_CAPS });
    return engineError(`rustc ended with code ${code}. ${output.other}`.trim());
  }

  async #run(): Promise<JobResult> {
    const { limits } = this.#context;
    if (this.#breakpoints) writeFileSync(join(this.#folder, DEVICES.breakpoints), this.#breakpoints);
    const sandbox = this.#confine(limits.runMs, {
      command: [PROGRAM],
      files: this.#invocation.files,
      options: ['--ro-bind', this.#folder, BUILD_FOLDER],
      oneProcess: true,
      memoryBytes: limits.memoryBytes,
      fileBytes: limits.scratchBytes,
    });
    this.#running = true;
    this.#observer.running();
    let lastWords = '';
    sandbox.stream(0).end(this.#invocation.stdin);
    sandbox.stream(1).on('data', (bytes) => this.#observer.output('stdout', bytes));
    sandbox.stream(2).on('data', (bytes) => {
      lastWords = (lastWords + bytes).slice(-1000);
      this.#observer.output('stderr', bytes);
    });
    // A turn later, the output that was written before a pause has been read from the other pipes.
    sandbox.stream(CHANNEL_FD).on('data', (bytes) => setImmediate(() => this.#observer.debugger(bytes)));
    const code = await sandbox.exitCode;
    if (code === ABORTED && /has overflowed its stack/.test(lastWords)) return STACK_OVERFLOW;
    if (code === ABORTED && /memory allocation of \d+ bytes failed/.test(lastWords)) return outOfMemory(limits);
    return exited(code);
  }

  #confine(ms: number, confinement: Omit<Confinement, 'cpuSeconds'>): Sandbox {
    if (this.#killed) throw new Error('The job was stopped.');
    // The job's own clock ends it first, except for threads that keep spinning while another is paused.
    const cpuSeconds = Math.ceil((ms / 1000 + 1) * availableParallelism());
    this.#sandbox = new Sandbox(this.#context.machine, { ...confinement, cpuSeconds });
    return this.#sandbox;
  }
}
