import { writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobResult } from '@crabrix/runtime';
import { COMPILED, type Execution, type Invocation, type Observer, runsProgram } from '../backend.ts';
import { BREAKPOINTS_VARIABLE, DEVICES } from '../debug/crate.ts';
import { rustcArguments } from '../rustc-arguments.ts';
import type { NativeContext } from './context.ts';
import { CrateFolder, DEBUG_LIBRARY, debugLibrary, withTexts } from './crate-folder.ts';
import { Program } from './program.ts';

const PROGRAM = process.platform === 'win32' ? 'program.exe' : 'program';

/** rustc in one sandbox, then the program in another that sees neither the compiler nor the system's programs. */
export class NativeExecution implements Execution {
  readonly result: Promise<JobResult>;
  readonly #context: NativeContext;
  readonly #invocation: Invocation;
  readonly #observer: Observer;
  #breakpoints?: Uint8Array;
  #folder?: CrateFolder;
  #program?: Program;
  #killed = false;

  constructor(context: NativeContext, invocation: Invocation, observer: Observer) {
    this.#context = context;
    this.#invocation = invocation;
    this.#observer = observer;
    this.#breakpoints = invocation.debug?.breakpoints;
    this.result = CrateFolder.use(context, (folder) => this.#perform(folder));
  }

  kill(): void {
    this.#killed = true;
    this.#folder?.kill();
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
    if (this.#folder && this.#program)
      writeFileSync(join(this.#folder.output.host, DEVICES.breakpoints), table, { flag: 'r+' });
  }

  async #perform(folder: CrateFolder): Promise<JobResult> {
    const { tree = [], operation, release, debug } = this.#invocation;
    this.#folder = folder;
    if (this.#killed) folder.kill();
    if (debug) await writeFile(join(folder.output.host, DEBUG_LIBRARY), await debugLibrary(this.#context));
    const args = [
      ...rustcArguments(this.#invocation, folder.seen(DEBUG_LIBRARY)),
      ...(operation === 'check' || operation === 'clippy' ? ['--emit=metadata'] : []),
      ...(release ? ['-Copt-level=3'] : []),
      ...['-o', folder.seen(PROGRAM)],
    ];
    const compiled = await folder.compile(
      withTexts(tree, debug?.sources),
      args,
      this.#observer.diagnostic,
      {},
      operation === 'clippy' ? 'clippy-driver' : 'rustc',
    );
    return compiled === COMPILED && runsProgram(this.#invocation) ? this.#run(folder) : compiled;
  }

  async #run(folder: CrateFolder): Promise<JobResult> {
    const { limits } = this.#context;
    const { tree = [], args = [], interactive, debug } = this.#invocation;
    const table = join(folder.output.host, DEVICES.breakpoints);
    if (this.#breakpoints) writeFileSync(table, this.#breakpoints);
    const launched = await folder.start(tree, interactive ? limits.interactiveMs : limits.runMs, {
      argv: [folder.seen(PROGRAM), ...args],
      env: debug ? { [BREAKPOINTS_VARIABLE]: folder.seen(DEVICES.breakpoints) } : {},
      mounts: [folder.output],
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
