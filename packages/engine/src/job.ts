import type { EngineJob, JobEvent, JobRequest, JobResult, SourceLocation, StepMode } from '@crabrix/runtime';
import { type Backend, type Execution, engineError, type Invocation, type Observer, STOPPED } from './backend.ts';
import { ACTIONS } from './debug/actions.ts';
import type { DebugSession } from './debug/session.ts';
import { explainMissingCrate, type RustcDiagnostic, toDiagnostic } from './diagnostics.ts';
import type { JobLimits } from './limits.ts';
import { TimeBudget } from './time-budget.ts';

const MAX_DIAGNOSTICS = { error: 100, warning: 100 };

/** One request from start to result, on either backend. */
export class Job implements EngineJob {
  readonly result: Promise<JobResult>;
  readonly #request: JobRequest;
  readonly #listener: (event: JobEvent) => void;
  readonly #limits: JobLimits;
  readonly #time = new TimeBudget();
  readonly #decoders = { stdout: outputDecoder(), stderr: outputDecoder() };
  readonly #diagnosticsLeft = { ...MAX_DIAGNOSTICS };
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
    load: () => Promise<Backend>,
  ) {
    this.#request = request;
    this.#listener = listener;
    this.#limits = limits;
    this.#outputLeft = limits.outputBytes;
    this.#breakpoints = request.breakpoints ?? [];
    this.result = new Promise((resolve) => {
      this.#settle = resolve;
    });
    Promise.resolve()
      .then(async () => (this.#state === 'ended' ? STOPPED : this.#perform(await load())))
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
    if (this.#session && this.#state !== 'ended') this.#execution?.setBreakpoints(this.#session.table(breakpoints));
  }

  async #perform(backend: Backend): Promise<JobResult> {
    const { files, entryFile, edition, stdin, operation } = this.#request;
    const stray = [entryFile, ...Object.keys(files)].find((path) => /^\/|(^|\/)\.\.(\/|$)/.test(path));
    if (stray) throw new Error(`The path ${JSON.stringify(stray)} is outside the project.`);
    const project = { files, entryFile, edition, stdin };
    const report = (diagnostic: RustcDiagnostic) => this.#report(diagnostic, backend);
    this.#emit({ kind: 'state', state: 'compiling' });
    if (operation !== 'debug') {
      const library = (operation === 'check' || operation === 'build') && /(^|\/)lib\.rs$/.test(entryFile);
      return this.#execute(backend, { ...project, operation, library }, report);
    }

    // Diagnostics come from the untouched source, so that nothing of the checkpoints shows.
    const built = await this.#execute(backend, { ...project, operation: 'build' }, report);
    if (built.outcome !== 'ok') return built;
    const { DebugSession } = await import('./debug/session.ts');
    const session = new DebugSession(files);
    this.#session = session;
    for (;;) {
      const objections: RustcDiagnostic[] = [];
      const debug = { sources: session.instrument(), breakpoints: session.firstTable(this.#breakpoints) };
      const result = await this.#execute(backend, { ...project, operation: 'run', debug }, (d) => objections.push(d));
      if (result.outcome !== 'compile-error') return result;
      const obstacle = session.concede(objections);
      if (obstacle) return { outcome: 'unsupported', exitCode: null, message: obstacle };
    }
  }

  async #execute(backend: Backend, invocation: Invocation, diagnostic: Observer['diagnostic']): Promise<JobResult> {
    if (this.#state === 'ended') return STOPPED;
    this.#allow(this.#limits.compileMs, 'Compiling took');
    this.#execution = backend.execute(invocation, {
      diagnostic,
      running: () => {
        this.#allow(this.#limits.runMs, 'The program ran for');
        for (const warning of this.#session?.warnings(this.#breakpoints) ?? []) {
          this.#emit({ kind: 'diagnostic', diagnostic: warning });
        }
        this.#emit({ kind: 'state', state: 'running' });
      },
      output: (stream, bytes) => this.#output(stream, bytes),
      fault: (fault) => this.#emit({ kind: 'diagnostic', diagnostic: this.#session?.restore(fault) ?? fault }),
      debugger: (bytes) => this.#receive(bytes),
    });
    return this.#execution.result;
  }

  #allow(ms: number, subject: string): void {
    if (this.#state === 'ended') return;
    const message = `${subject} over ${ms / 1000} seconds and was stopped.`;
    this.#time.restart(ms, () => this.#end({ outcome: 'timeout', exitCode: null, message }));
  }

  #report(raw: RustcDiagnostic, backend: Backend): void {
    const explanation = raw.level === 'error' ? (backend.explain?.(raw) ?? explainMissingCrate(raw)) : undefined;
    this.#explanation ??= explanation;
    const diagnostic = toDiagnostic(raw, this.#request.files, explanation);
    if (this.#diagnosticsLeft[diagnostic.level]-- > 0) this.#emit({ kind: 'diagnostic', diagnostic });
  }

  #output(kind: 'stdout' | 'stderr', bytes: Uint8Array): void {
    if (this.#state === 'ended') return;
    const text = this.#decoders[kind].decode(bytes.subarray(0, this.#outputLeft), { stream: true });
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
    if (this.#state === 'ended') return;
    this.#state = 'ended';
    this.#time.hold();
    this.#execution?.kill();
    const message = result.outcome === 'compile-error' ? this.#explanation : undefined;
    this.#settle({ ...result, ...(message && { message }) });
  }
}

function outputDecoder(): TextDecoder {
  return new TextDecoder('utf-8', { ignoreBOM: true });
}
