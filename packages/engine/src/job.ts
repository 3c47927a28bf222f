import type {
  BuildProgress,
  Diagnostic,
  EngineJob,
  JobEvent,
  JobRequest,
  JobResult,
  SourceFile,
  SourceLocation,
  StepMode,
} from '@crabrix/runtime';
import {
  type Backend,
  type DebugBuild,
  type DebugOptions,
  type Driver,
  type Execution,
  engineError,
  type Observer,
  STOPPED,
  unsupported,
} from './backend.ts';
import { ACTIONS } from './debug/actions.ts';
import type { DebugSession } from './debug/session.ts';
import {
  explainMissingCrate,
  plainDiagnostic,
  projectPath,
  type RustcDiagnostic,
  toDiagnostic,
} from './diagnostics.ts';
import { runsTests, TestReader } from './libtest.ts';
import type { JobLimits } from './limits.ts';
import { performSingleCrate } from './single-crate.ts';
import { TimeBudget } from './time-budget.ts';

const MAX_DIAGNOSTICS = { error: 100, warning: 100 };

/** One request from start to result, on either backend. */
export class Job implements EngineJob, Driver {
  readonly result: Promise<JobResult>;
  readonly request: JobRequest;
  readonly texts: Record<string, string>;
  readonly #ending = new AbortController();
  readonly signal = this.#ending.signal;
  readonly #listener: (event: JobEvent) => void;
  readonly #limits: JobLimits;
  readonly #time = new TimeBudget();
  readonly #decoders = { stdout: outputDecoder(), stderr: outputDecoder() };
  readonly #diagnosticsLeft = { ...MAX_DIAGNOSTICS };
  /** Cargo compiles a file once for each target that holds it, and says the same each time. */
  readonly #said = new Set<string>();
  readonly #omitted = new Set<string>();
  readonly #tests?: TestReader;
  /** Typed before the program ran. */
  readonly #typedAhead: [text: string, close: boolean][] = [];
  #backend?: Backend;
  #isRunning = false;
  #settle: (result: JobResult) => void = () => {};
  #state: 'active' | 'paused' | 'ended' = 'active';
  #outputLeft: number;
  #breakpoints: SourceLocation[];
  #explanation?: string;
  #execution?: Execution;
  #session?: DebugSession;

  constructor(
    request: JobRequest,
    listener: (event: JobEvent) => void,
    limits: JobLimits,
    /** Gives the backend, or the result of a job that the engine cannot take. */
    load: () => Promise<Backend | JobResult>,
  ) {
    this.request = request;
    this.texts = textsOf(request.files);
    if (runsTests(request)) {
      this.#tests = new TestReader(
        (counts, test) => this.#emit({ kind: 'test', counts, test }),
        (path) => projectPath(path, this.texts),
      );
    }
    this.#listener = listener;
    this.#limits = limits;
    this.#outputLeft = limits.outputBytes;
    this.#breakpoints = request.breakpoints ?? [];
    this.result = new Promise((resolve) => {
      this.#settle = resolve;
    });
    Promise.resolve()
      .then(async () => (this.#state === 'ended' ? STOPPED : this.#judge(await this.#perform(await load()))))
      .catch(engineError)
      .then((result) => this.#end(result));
  }

  stop(): void {
    this.#end(STOPPED);
  }

  step(mode: StepMode): void {
    this.#resume(ACTIONS[mode]);
  }

  continue(): void {
    this.#resume(ACTIONS.continue);
  }

  setBreakpoints(breakpoints: SourceLocation[]): void {
    this.#breakpoints = breakpoints;
    if (!this.#session || this.#state === 'ended') return;
    this.#execution?.setBreakpoints(this.#session.table(breakpoints));
    if (this.#isRunning) for (const warning of this.#session.warnings(breakpoints)) this.note(warning);
  }

  input(text: string, close: boolean): void {
    if (!this.request.interactive || this.#state === 'ended') return;
    if (this.#isRunning) this.#execution?.input?.(text, close);
    else this.#typedAhead.push([text, close]);
  }

  execute(start: (observer: Observer) => Execution, time?: DebugOptions): Promise<JobResult> {
    return this.#watch(start, (diagnostic) => this.#report(diagnostic), time);
  }

  async debug(
    start: (build: DebugBuild, observer: Observer) => Execution,
    options: DebugOptions = {},
  ): Promise<JobResult> {
    const { DebugSession } = await import('./debug/session.ts');
    const session = new DebugSession(this.texts, options.paths);
    this.#session = session;
    for (;;) {
      const objections: RustcDiagnostic[] = [];
      const build = { sources: session.instrument(), breakpoints: session.firstTable(this.#breakpoints) };
      const result = await this.#watch(
        (observer) => start(build, observer),
        (each) => objections.push(each),
        options,
      );
      if (result.exitCode !== null) for (const warning of session.unreached(this.#breakpoints)) this.note(warning);
      if (result.outcome !== 'compile-error') return result;
      const obstacle = session.concede(objections);
      if (obstacle) return unsupported(obstacle);
    }
  }

  progress(build: BuildProgress): void {
    this.#emit({ kind: 'build', build });
  }

  note(diagnostic: Diagnostic): void {
    if (this.#said.has(diagnostic.rendered) || this.#diagnosticsLeft[diagnostic.level]-- <= 0) return;
    this.#said.add(diagnostic.rendered);
    this.#emit({ kind: 'diagnostic', diagnostic });
  }

  suite(name: string, harness = true): void {
    this.#tests?.expect(name, harness);
  }

  resumeSuite(): void {
    this.#tests?.resume();
  }

  omit(what: string): void {
    this.#omitted.add(what);
  }

  formatted(path: string, text: string): void {
    if (text !== this.texts[path]) this.#emit({ kind: 'formatted', path, text });
  }

  async #perform(backend: Backend | JobResult): Promise<JobResult> {
    if ('outcome' in backend) return backend;
    const { files, entryFile } = this.request;
    const stray = [entryFile ?? '', ...files.map(({ path }) => path)].find((path) => /^\/|(^|\/)\.\.(\/|$)/.test(path));
    if (stray) throw new Error(`The path ${JSON.stringify(stray)} is outside the project.`);
    await this.request.loading;
    this.#backend = backend;
    this.#emit({ kind: 'state', state: 'compiling' });
    if (this.request.operation !== 'debug' && this.#breakpoints.length > 0) {
      this.note(plainDiagnostic('warning', 'Only the operation debug pauses at breakpoints.'));
    }
    return this.#hasManifest ? backend.cargo(this) : performSingleCrate(backend, this);
  }

  get #hasManifest(): boolean {
    return Object.hasOwn(this.texts, 'Cargo.toml');
  }

  /** `ok` means that Cargo would say so. */
  #judge(planned: JobResult): JobResult {
    if (planned.outcome === 'ok' && this.#omitted.size > 0) {
      return { ...planned, outcome: 'incomplete', message: [...this.#omitted, planned.message ?? ''].join(' ').trim() };
    }
    return this.#tests?.judge(planned, this.request.filter) ?? planned;
  }

  async #watch(
    start: (observer: Observer) => Execution,
    diagnostic: Observer['diagnostic'],
    time?: DebugOptions,
  ): Promise<JobResult> {
    if (this.#state === 'ended') return STOPPED;
    const { compileMs, runMs, interactiveMs } = { ...this.#limits, ...time };
    this.#allow(compileMs, 'Compiling took');
    this.#execution = start({
      diagnostic,
      running: () => {
        this.#allow(this.request.interactive ? interactiveMs : runMs, 'The program ran for');
        for (const warning of this.#session?.warnings(this.#breakpoints) ?? []) this.note(warning);
        this.#emit({ kind: 'state', state: 'running' });
        // A moment later, since a backend may say this before it has returned its execution.
        queueMicrotask(() => {
          this.#isRunning = true;
          for (const typed of this.#typedAhead.splice(0)) this.input(...typed);
        });
      },
      output: (stream, bytes) => this.#output(stream, bytes),
      fault: (fault) => this.#emit({ kind: 'diagnostic', diagnostic: this.#session?.restore(fault) ?? fault }),
      debugger: (bytes) => this.#receive(bytes),
    });
    const result = await this.#execution.result;
    this.#isRunning = false;
    this.#tests?.flush();
    return result;
  }

  #allow(ms: number, subject: string): void {
    if (this.#state === 'ended') return;
    const message = `${subject} over ${ms / 1000} seconds and was stopped.`;
    this.#time.restart(ms, () => this.#end({ outcome: 'timeout', exitCode: null, message }));
  }

  #report(raw: RustcDiagnostic): void {
    const explain = () => this.#backend?.explain?.(raw) ?? (this.#hasManifest ? undefined : explainMissingCrate(raw));
    const explanation = raw.level === 'error' ? explain() : undefined;
    this.#explanation ??= explanation;
    this.note(toDiagnostic(raw, this.texts, explanation));
  }

  #output(kind: 'stdout' | 'stderr', bytes: Uint8Array): void {
    if (this.#state === 'ended') return;
    const text = this.#decoders[kind].decode(bytes.subarray(0, this.#outputLeft), { stream: true });
    if (kind === 'stdout') this.#tests?.write(text);
    this.#print(kind, kind === 'stderr' && this.#session ? this.#session.restoreStderr(text) : text);
    this.#outputLeft -= bytes.length;
    if (this.#outputLeft >= 0) return;
    const message = `The program printed over ${this.#limits.outputBytes / 1024} KiB and was stopped.`;
    this.#end({ outcome: 'output-limit', exitCode: null, message });
  }

  #receive(bytes: Uint8Array): void {
    if (!this.#session || this.#state !== 'active') return;
    const pause = this.#session.receive(bytes);
    if (pause === 'forged') {
      this.#end({ outcome: 'failed', exitCode: null, message: "The program wrote to the debugger's channel." });
    } else if (pause) {
      this.#print('stderr', this.#session.restoreStderr('', true));
      if (this.#state !== 'active') return;
      this.#state = 'paused';
      this.#time.hold();
      // This takes back the table that pauses everywhere, with which a job without breakpoints starts.
      this.setBreakpoints(this.#breakpoints);
      this.#emit({ kind: 'paused', pause });
    }
  }

  #resume(action: number): void {
    if (this.#state !== 'paused') return;
    this.#state = 'active';
    this.#time.resume();
    this.#execution?.resume(action);
    this.#emit({ kind: 'state', state: 'running' });
  }

  #print(kind: 'stdout' | 'stderr', text = ''): void {
    if (text) this.#emit({ kind, text });
  }

  #emit(event: JobEvent): void {
    if (this.#state !== 'ended') this.#listener(event);
  }

  #end(result: JobResult): void {
    this.#print('stderr', this.#session?.restoreStderr('', true));
    if (result.exitCode !== null) {
      for (const kind of ['stdout', 'stderr'] as const) this.#print(kind, this.#decoders[kind].decode());
    }
    this.#tests?.flush();
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#ending.abort();
    this.#time.hold();
    this.#execution?.kill();
    const message = result.outcome === 'compile-error' ? this.#explanation : undefined;
    this.#settle({ ...result, ...(message && { message }) });
  }
}

export function textsOf(files: readonly SourceFile[]): Record<string, string> {
  const texts = {};
  for (const file of files)
    if (!file.binary)
      Object.defineProperty(texts, file.path, { configurable: true, enumerable: true, get: () => file.text });
  return texts;
}

function outputDecoder(): TextDecoder {
  return new TextDecoder('utf-8', { ignoreBOM: true });
}
