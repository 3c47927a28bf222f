import type { ProjectView } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import { MAX_INPUT_LENGTH, MAX_STDIN_LENGTH } from '../limits.ts';
import { type Chunk, type Command, type Formatted, LENGTHS, type Progress } from '../rpc/messages.ts';
import { piecesOf } from './clip.ts';
import { ENDINGS, type Ending } from './ending.ts';
import type { Diagnostic, Operation, SourceLocation, StepMode, TestCase } from './engine.ts';
import { commitFormatting, type Formatting } from './formatting.ts';
import { checkOptions } from './order.ts';

type Result = Pick<Progress, 'outcome' | 'exitCode' | 'message' | 'ending'>;

export interface JobTerms {
  id: string;
  operation: Operation;
  revision: string;
  interactive?: boolean;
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
  /** In the order in which they ended. Their counts are `progress.tests`. */
  readonly tests: TestCase[] = [];
  /** What a `format` job committed. Only whoever started it has this. */
  formatting: Formatting | undefined;
  readonly id: string;
  readonly operation: Operation;
  readonly sourceRevision: string;
  readonly interactive: boolean;
  protected readonly formatted: Formatted[] = [];
  /** Chunks that have been sent elsewhere, and so must not grow. */
  protected sealedChunks = 0;
  private readonly typed = { serial: 0, length: 0, closed: false };

  constructor(
    protected readonly room: Room,
    { id, operation, revision, interactive = false }: JobTerms,
  ) {
    super();
    [this.id, this.operation, this.sourceRevision, this.interactive] = [id, operation, revision, interactive];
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

  /** Feeds the stdin of an interactive job. The text goes as it is, so end a line with a newline. */
  async input(text: string, close = false): Promise<void> {
    const { typed } = this;
    if (!this.interactive || this.ended || typed.closed) {
      const why = this.ended ? `The job has ${this.progress.state}.` : "This job's stdin is closed.";
      throw new CrabrixError('INVALID_ARGUMENT', why, { action: 'Start a job with interactive: true to type to it.' });
    }
    if (text.length > MAX_STDIN_LENGTH || typed.length + text.length > MAX_INPUT_LENGTH) {
      const limits = `${MAX_STDIN_LENGTH} characters at once and ${MAX_INPUT_LENGTH} in all`;
      throw new CrabrixError('LIMIT_EXCEEDED', `A job's input is at most ${limits}.`, { action: 'Send less.' });
    }
    typed.length += text.length;
    typed.closed = close;
    await this.deliver({ kind: 'input', serial: ++typed.serial, text, close });
  }

  /** Resolves once this object shows the command's effect. */
  async command(command: Exclude<Command, { kind: 'input' }>): Promise<void> {
    if (command.kind === 'breakpoints') checkOptions(command);
    if (command.kind !== 'stop') this.checkSteerable(command.kind !== 'breakpoints');
    if (!this.ended) await this.deliver(command);
  }

  protected abstract deliver(command: Command): Promise<void>;

  /** A piece fits one message even if JSON takes six bytes for each of its characters. */
  protected get pieceLength(): number {
    return Math.min(LENGTHS.chunk, Math.floor(this.room.limits.maxSignalBytes / 32));
  }

  protected print({ stream, text }: Chunk): void {
    this[stream] += text;
    for (const piece of piecesOf(text, this.pieceLength)) {
      const last = this.output.length > this.sealedChunks ? this.output.at(-1) : undefined;
      if (last?.stream === stream && last.text.length + piece.length <= this.pieceLength) last.text += piece;
      else this.output.push({ stream, text: piece });
    }
  }

  /** For whoever started the job. Formatting is over only once it is in the room, as their own commit. */
  protected async conclude(result: Result, bases: ProjectView[]): Promise<void> {
    if (this.ended || this.operation !== 'format' || result.outcome !== 'ok') return this.end(result);
    const { formatting, problem } = await commitFormatting(this.room, this.formatted, bases);
    this.formatting = formatting;
    this.end({ ...result, ...problem });
  }

  protected end(result: Result): void {
    if (this.ended) return;
    this.progress = {
      ...result,
      state: result.outcome === 'stopped' ? 'stopped' : 'finished',
      pauses: this.progress.pauses,
      ...(this.progress.tests && { tests: this.progress.tests }),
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
