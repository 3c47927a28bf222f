import { writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobResult } from '@crabrix/runtime';
import { COMPILED, type Execution, type Invocation, type Observer, runsProgram } from '../backend.ts';
import { BREAKPOINTS_VARIABLE, DEVICES } from '../debug/crate.ts';
import { rustcArguments } from '../rustc-arguments.ts';
import { Bench, DEBUG_LIBRARY, debugLibrary, withTexts } from './bench.ts';
import type { NativeContext } from './context.ts';
import { Program } from './program.ts';

const PROGRAM = process.platform === 'win32' ? 'program.exe' : 'program';

/** rustc in one sandbox, then the program in another that sees neither the compiler nor the system's programs. */
export class NativeExecution implements Execution {
  readonly result: Promise<JobResult>;
  readonly #context: NativeContext;
  readonly #invocation: Invocation;
  readonly #observer: Observer;
  #breakpoints?: Uint8Array;
  #bench?: Bench;
  #program?: Program;
  #killed = false;

  constructor(context: NativeContext, invocation: Invocation, observer: Observer) {
    this.#context = context;
    this.#invocation = invocation;
    this.#observer = observer;
    this.#breakpoints = invocation.debug?.breakpoints;
    this.result = Bench.use(context, (bench) => this.#perform(bench));
  }

  kill(): void {
    this.#killed = true;
    this.#bench?.kill();
  }

  resume(action: number): void {
    this.#program?.resume(action);
  }

  input(text: string, close: boolean): void {
    this.#program?.input(text, close);
  }

  setBreakpoints(table: Uint8Array): void {
    this.#breakpoints = table;
    // In place, since the program has the file mapped.
    if (this.#bench && this.#program)
      writeFileSync(join(this.#bench.output.host, DEVICES.breakpoints), table, { flag: 'r+' });
  }

  async #perform(bench: Bench): Promise<JobResult> {
    const { tree = [], operation, release, debug } = this.#invocation;
    this.#bench = bench;
    if (this.#killed) bench.kill();
    if (debug) await writeFile(join(bench.output.host, DEBUG_LIBRARY), await debugLibrary(this.#context));
    const args = [
      ...rustcArguments(this.#invocation, bench.seen(DEBUG_LIBRARY)),
      ...(operation === 'check' || operation === 'clippy' ? ['--emit=metadata'] : []),
      ...(release ? ['-Copt-level=3'] : []),
      ...['-o', bench.seen(PROGRAM)],
    ];
    const compiled = await bench.compile(
      withTexts(tree, debug?.sources),
      args,
      this.#observer.diagnostic,
      {},
      operation === 'clippy' ? 'clippy-driver' : 'rustc',
    );
    return compiled === COMPILED && runsProgram(this.#invocation) ? this.#run(bench) : compiled;
  }

  async #run(bench: Bench): Promise<JobResult> {
    const { limits } = this.#context;
    const { tree = [], args = [], interactive, debug } = this.#invocation;
    const table = join(bench.output.host, DEVICES.breakpoints);
    if (this.#breakpoints) writeFileSync(table, this.#breakpoints);
    const launched = await bench.start(tree, interactive ? limits.interactiveMs : limits.runMs, {
      argv: [bench.seen(PROGRAM), ...args],
      env: debug ? { [BREAKPOINTS_VARIABLE]: bench.seen(DEVICES.breakpoints) } : {},
      mounts: [bench.output],
      channel: !!debug,
      caps: {
        memoryBytes: limits.memoryBytes,
        fileBytes: limits.scratchBytes,
        scratchBytes: limits.scratchBytes,
        oneProcess: true,
      },
    });
    const program = new Program(launched, this.#invocation, this.#observer);
    this.#program = program;
    if (this.#breakpoints) this.setBreakpoints(this.#breakpoints);
    this.#observer.running();
    launched.stream(1).on('data', (bytes) => this.#observer.output('stdout', bytes));
    launched.stream(2).on('data', (bytes) => this.#observer.output('stderr', bytes));
    const code = await launched.exitCode.finally(() => (this.#program = undefined));
    return program.result(code, limits);
  }
}
