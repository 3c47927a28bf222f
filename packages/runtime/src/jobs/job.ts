import { CrabrixError } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import { MAX_BREAKPOINTS, MAX_PATH_LENGTH, MAX_STDIN_LENGTH } from '../limits.ts';
import { type Chunk, type Command, LENGTHS, type Progress } from '../rpc/messages.ts';
import { sliceWhole } from './clip.ts';
import { ENDINGS, type Ending } from './ending.ts';
import type { Diagnostic, Operation, SourceLocation, StepMode } from './engine.ts';

export interface Order {
  operation: Operation;
  /** A revision, or `latest` for what the host has. Leave it out for what this participant sees, typing included. */
  revision?: string;
  stdin?: string;
  breakpoints?: SourceLocation[];
}

export function checkOrder({ stdin = '', breakpoints = [] }: Pick<Order, 'stdin' | 'breakpoints'>): void {
  if (stdin.length > MAX_STDIN_LENGTH || breakpoints.length > MAX_BREAKPOINTS) {
    const limits = `${MAX_STDIN_LENGTH} characters of stdin and ${MAX_BREAKPOINTS} breakpoints`;
    throw new CrabrixError('LIMIT_EXCEEDED', `A job takes at most ${limits}.`, { action: 'Send less.' });
  }
  if (breakpoints.some(({ path, line }) => path.length > MAX_PATH_LENGTH || !Number.isSafeInteger(line) || line < 1)) {
    throw new CrabrixError('INVALID_ARGUMENT', "A breakpoint is a file's path and a line counted from 1.");
  }
}

/** One job, read and driven the same way on this device or another. */
export abstract class Job extends Emitter<{ change: undefined }> {
  /** Replaced, never changed in place. */
  progress: Progress = { state: 'preparing', outcome: null, exitCode: null, pauses: 0 };
  /** Rises with every change. */
  version = 0;
  stdout = '';
  stderr = '';
  /** Both streams in the order printed. Only the last chunk ever grows. */
  readonly output: Chunk[] = [];
  readonly diagnostics: Diagnostic[] = [];
  /** Chunks that have been sent elsewhere, and so must not grow. */
  protected sealedChunks = 0;

  constructor(
    protected readonly room: Room,
    readonly id: string,
    readonly operation: Operation,
    readonly sourceRevision: string,
  ) {
    super();
  }

  get ended(): boolean {
    return this.progress.state === 'finished' || this.progress.state === 'stopped';
  }

  /** Ended or paused: nothing more happens by itself. */
  get atRest(): boolean {
    return this.ended || this.progress.state === 'paused';
  }

  /** Resolves to whether the job came to rest in time. */
  rest(ms: number, signal?: AbortSignal): Promise<boolean> {
    return this.room.watch.until(() => this.atRest, ms, signal);
  }

  stop(): Promise<void> {
    return this.command({ kind: 'stop' });
  }

  step(mode: StepMode): Promise<void> {
    return this.command({ kind: 'step', mode });
  }

  continue(): Promise<void> {
    return this.command({ kind: 'continue' });
  }

  setBreakpoints(breakpoints: SourceLocation[]): Promise<void> {
    return this.command({ kind: 'breakpoints', breakpoints });
  }

  /** Resolves once this object shows the command's effect. */
  async command(command: Command): Promise<void> {
    if (command.kind === 'breakpoints') checkOrder(command);
    if (command.kind !== 'stop') this.checkSteerable(command.kind !== 'breakpoints');
    if (!this.ended) await this.deliver(command);
  }

  protected abstract deliver(command: Command): Promise<void>;

  protected print({ stream, text }: Chunk): void {
    this[stream] += text;
    for (let at = 0; at < text.length; ) {
      const piece = sliceWhole(text, at, LENGTHS.chunk);
      const last = this.output.length > this.sealedChunks ? this.output.at(-1) : undefined;
      if (last?.stream === stream && last.text.length + piece.length <= LENGTHS.chunk) last.text += piece;
      else this.output.push({ stream, text: piece });
      at += piece.length;
    }
  }

  protected end(result: Pick<Progress, 'outcome' | 'exitCode' | 'message' | 'ending'>): void {
    if (this.ended) return;
    this.progress = {
      ...result,
      state: result.outcome === 'stopped' ? 'stopped' : 'finished',
      pauses: this.progress.pauses,
    };
    this.changed();
  }

  protected endEarly(ending: Ending): void {
    this.end({ outcome: 'stopped', exitCode: null, message: ENDINGS[ending], ending });
  }

  protected changed(): void {
    this.version++;
    this.emit('change', undefined);
    this.room.watch.changed();
  }

  private checkSteerable(needsPause: boolean): void {
    const { state, ending } = this.progress;
    if (ending === 'source-changed') {
      throw new CrabrixError('REVISION_CONFLICT', ENDINGS[ending], { retryable: false, action: 'Start a new job.' });
    }
    if (ending && ending !== 'stopped') throw new CrabrixError('RUNTIME_GRANT_REQUIRED', ENDINGS[ending]);
    if (this.operation !== 'debug' || this.ended) {
      const why = this.ended ? `The job has ${state}.` : 'Only a debug job has steps and breakpoints.';
      throw new CrabrixError('INVALID_ARGUMENT', why, { action: 'Inspect it for its result, or start a debug job.' });
    }
    if (needsPause && state !== 'paused') {
      throw new CrabrixError('INVALID_ARGUMENT', `The job is ${state}, not paused.`, {
        retryable: true,
        action: 'Inspect its status with waitMs until it pauses, or stop it.',
      });
    }
  }
}
