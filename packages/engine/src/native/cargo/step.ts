import { writeFileSync } from 'node:fs';
import { sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Package, targetsOf } from '@crabrix/project/cargo';
import type { JobResult } from '@crabrix/runtime';
import { COMPILED, type Driver, type Execution, type Observer, outOfMemory, STOPPED } from '../../backend.ts';
import { MIB } from '../../limits.ts';
import type { CargoLimits } from '../context.ts';
import { Program } from '../program.ts';
import type { Breach, Command, Launched } from '../sandbox/command.ts';
import { launch } from '../sandbox/launch.ts';
import type { Standby } from '../sandbox/standby.ts';
import { CargoMessages } from './messages.ts';
import { CargoRemarks } from './remarks.ts';
import type { Workshop } from './workshop.ts';

const BAR = /^\[.*\] (\d+)\/(\d+)(?:: ([\w-]+))?/;
const SUITE = /^(?: {5}Running (?:unittests )?(.+) \(.*\)| {3}(Doc-tests .+))\r?$/;

export interface Step {
  command: Command;
  /** The same command, in a sandbox that is ready for it. */
  standby?: Standby;
  /** What follows the build. */
  runs?: 'program' | 'tests';
  /** Those whose tests run. */
  packages: Package[];
  /** Comes before Cargo starts. */
  prepare?(): Promise<void>;
  /** Comes once Cargo is at work, so that it does not hold up Cargo's start. */
  meanwhile?(): void;
  /** For a debug job: the host's file of breakpoints, and what it holds at first. */
  breakpoints?: { file: string; table: Uint8Array };
}

export function breached(breach: Breach, limits: CargoLimits): JobResult {
  if (breach === 'memory') return outOfMemory(limits);
  const what =
    breach === 'disk'
      ? `filled over ${limits.diskBytes / MIB} MiB of disk`
      : `started over ${limits.processes} processes and threads`;
  return { outcome: 'failed', exitCode: null, message: `The job ${what} and was stopped.` };
}

/** One run of Cargo that builds, and then perhaps runs a program or the tests. */
export class CargoStep implements Execution {
  readonly result: Promise<JobResult>;
  #cargo?: Launched;
  #program?: Program;
  #killed = false;

  constructor(
    private readonly workshop: Workshop,
    private readonly step: Step,
    private readonly driver: Driver,
    private readonly observer: Observer,
  ) {
    if (step.breakpoints) writeFileSync(step.breakpoints.file, step.breakpoints.table);
    this.result = this.#perform();
  }

  kill(): void {
    this.#killed = true;
    this.#cargo?.kill();
  }

  resume(action: number): void {
    this.#program?.resume(action);
  }

  input(text: string, close: boolean): void {
    this.#program?.input(text, close);
  }

  setBreakpoints(table: Uint8Array): void {
    // In place, since the program has the file mapped.
    if (this.step.breakpoints) writeFileSync(this.step.breakpoints.file, table, { flag: 'r+' });
  }

  async #perform(): Promise<JobResult> {
    const { workshop, step, driver, observer } = this;
    const { machine, cargoLimits } = workshop.context;
    if (step.prepare) await step.prepare();
    if (this.#killed) return STOPPED;
    const cargo = step.standby?.start() ?? launch(machine, step.command);
    const program = new Program(cargo, step.runs ? driver.request : {}, observer);
    [this.#cargo, this.#program] = [cargo, program];
    const remarks = this.#readStderr(cargo);
    if (step.meanwhile) cargo.stream(2).once('data', step.meanwhile);
    const messages = new CargoMessages(workshop.seen(workshop.project) + sep, observer.diagnostic);
    // A turn later, Cargo's line that names a test program has been read from the other pipe.
    cargo.stream(1).on('data', (bytes) => setImmediate(() => this.#readStdout(messages, bytes)));
    const code = await cargo.exitCode;
    await nextTurn();
    if (cargo.breach) return breached(cargo.breach, cargoLimits);
    if (messages.succeeded && step.runs && !/^error: /m.test(remarks.text)) return program.result(code, cargoLimits);
    if (code === 0 && messages.succeeded) return COMPILED;
    if (/memory allocation of \d+ bytes failed|out of memory/.test(remarks.text)) return outOfMemory(cargoLimits);
    return remarks.failure(code, driver);
  }

  #readStdout(messages: CargoMessages, bytes: Buffer): void {
    const wasBuilding = messages.succeeded === undefined;
    const output = messages.write(bytes);
    if (!output || !messages.succeeded || !this.step.runs) return;
    if (wasBuilding) this.observer.running();
    if (output.length > 0) this.observer.output('stdout', output);
  }

  #readStderr(cargo: Launched): CargoRemarks {
    const { step, driver, observer } = this;
    const last = step.runs === 'program' ? 'Running' : 'Finished';
    let [isCargos, line, said] = [true, '', ''];
    const remarks = new CargoRemarks((verb, subject) => {
      const [bar, done, total, name = ''] = (verb === 'Building' && BAR.exec(subject)) || [];
      if (bar && bar !== said) driver.progress({ step: 'compiling', done: Number(done), total: Number(total), name });
      said = bar ?? said;
      return verb === last;
    });
    cargo.stream(2).on('data', (bytes: Buffer) => {
      const rest = isCargos ? remarks.write(bytes) : bytes;
      if (rest === undefined) return;
      if (isCargos) remarks.report(driver);
      isCargos = false;
      if (step.runs === 'tests') {
        const lines = (line + rest).split('\n');
        line = (lines.pop() ?? '').slice(0, 4096);
        for (const each of lines) this.#noteSuite(each);
      }
      if (step.runs && rest.length > 0) observer.output('stderr', rest);
    });
    return remarks;
  }

  /** Cargo names a target by its path within its package. */
  #noteSuite(line: string): void {
    const [, file, docs] = SUITE.exec(line) ?? [];
    if (docs) this.driver.suite(docs);
    if (!file) return;
    const ending = `/${file.replaceAll('\\', '/')}`;
    const targets = targetsOf(this.step.packages).filter(({ target }) => `/${target.path}`.endsWith(ending));
    const [only, another] = targets.map(({ target }) => target);
    this.driver.suite(
      only && !another ? only.path : ending.slice(1),
      !only || targets.some(({ target }) => target.harness),
    );
  }
}
