import { changedFiles, fileAt, type ProjectView } from '@crabrix/project';
import type { Room } from '@crabrix/room';
import { clip, clipDiagnostic, clipPause, clipTest, fitting, piecesOf } from '../jobs/clip.ts';
import type { Ending } from '../jobs/ending.ts';
import type { Engine, EngineJob, JobEvent, JobOptions, JobResult, Readiness, TestCase } from '../jobs/engine.ts';
import { Job, type JobTerms } from '../jobs/job.ts';
import { MAX_INPUT_LENGTH, MAX_LISTED_TESTS } from '../limits.ts';
import { OWN } from '../rpc/identity.ts';
import { type Answer, type CallOf, type Command, type Download, LENGTHS } from '../rpc/messages.ts';
import type { Grant } from './grants.ts';

export interface LocalOrder extends Pick<JobTerms, 'id' | 'operation'> {
  options: JobOptions;
  /** Gives the source as it is now. */
  source(): ProjectView;
  /** Absent for a person's own run. */
  grant?: Grant;
}

export function downloadOf(readiness: Readiness): Download | undefined {
  if (readiness.state !== 'loading') return undefined;
  return { step: readiness.step, loaded: Math.round(readiness.loaded), total: Math.round(readiness.total) };
}

/** A job on this device's engine. */
export class LocalJob extends Job {
  readonly grant: Grant | undefined;
  private readonly source: () => ProjectView;
  private readonly view: ProjectView;
  private readonly running: EngineJob;
  private readonly fed = { serial: 0, length: 0 };
  private readonly over = new AbortController();
  private listedFailures = 0;

  constructor(room: Room, engine: Engine, { id, operation, options, source, grant }: LocalOrder) {
    const view = source();
    super(room, { id, operation, revision: view.revision, interactive: options.interactive });
    [this.grant, this.source, this.view] = [grant, source, view];
    const { readiness } = engine;
    const isLoaded = view.files.every(({ loaded }) => loaded);
    const state = readiness.state === 'ready' && isLoaded ? 'compiling' : 'preparing';
    this.progress = { ...this.progress, state, download: downloadOf(readiness) };
    this.version = 1;
    const expiresAt = Date.now() + room.link.expiresAt - room.now();
    const request = {
      ...options,
      files: view.files,
      loading: isLoaded ? undefined : this.load(view),
      entryFile: view.entryFile,
      edition: view.edition,
      operation,
      room: { id: room.link.roomId, expiresAt },
    };
    this.running = engine.start(request, (event) => this.hear(event));
    const unsubscribe = engine.onReadiness((readiness) => {
      if (this.progress.state !== 'preparing') return;
      this.progress = { ...this.progress, download: downloadOf(readiness) };
      this.changed();
    });
    void this.running.result.then((result) => {
      unsubscribe();
      this.over.abort();
      this.finish(result);
    });
  }

  halt(ending: Ending): void {
    if (this.ended) return;
    this.running.stop();
    this.endEarly(ending);
  }

  /** Ends the job if it is paused in source that has since changed. */
  review(): void {
    if (this.progress.state === 'paused' && !sameProgram(this.view, this.source())) this.halt('source-changed');
  }

  /** A step or continue counts only for the pause that its sender saw. */
  obey(command: Command, pauses: number): void {
    if (this.ended) return;
    if (command.kind === 'stop') this.halt('stopped');
    else if (command.kind === 'breakpoints') this.running.setBreakpoints(command.breakpoints);
    else if (command.kind === 'input') this.feed(command);
    else if (this.progress.state === 'paused' && this.progress.pauses === pauses) {
      this.hear({ kind: 'state', state: 'running' });
      if (command.kind === 'step') this.running.step(command.mode);
      else this.running.continue();
    }
  }

  /** What a follower lacks, as far as one message holds it. */
  after(has: CallOf<'follow'>): Answer<'follow'> {
    const { output, diagnostics, tests, formatted, version, progress } = this;
    const bytes = this.messageBytes;
    const answer: Answer<'follow'> = { chunks: [], diagnostics: [], tests: [], formatted: [] };
    answer.chunks = fitting(output, has.chunks, bytes / 4);
    answer.diagnostics = fitting(diagnostics, has.diagnostics, bytes / 8);
    // No job has both of these.
    answer.tests = fitting(tests, has.tests, bytes / 8);
    answer.formatted = fitting(formatted, has.formatted, bytes / 4);
    this.sealedChunks = Math.max(this.sealedChunks, Math.min(has.chunks + answer.chunks.length, output.length));
    const isAll = Object.entries({ chunks: output, diagnostics, tests, formatted }).every(([name, all]) => {
      const list = name as Exclude<keyof typeof answer, 'now'>;
      return has[list] + answer[list].length >= all.length;
    });
    return isAll ? { ...answer, now: { version, progress } } : answer;
  }

  protected async deliver(command: Command): Promise<void> {
    this.obey(command, this.progress.pauses);
  }

  private get messageBytes(): number {
    return this.room.limits.maxSignalBytes;
  }

  private load({ files }: ProjectView): Promise<void> {
    const loading = this.room.load(files, { signal: this.over.signal });
    // A job that is stopped at once never looks at it.
    loading.catch(() => {});
    return loading;
  }

  private feed({ serial, text, close }: Extract<Command, { kind: 'input' }>): void {
    if (serial <= this.fed.serial || this.fed.length + text.length > MAX_INPUT_LENGTH) return;
    this.fed.serial = serial;
    this.fed.length += text.length;
    this.running.input(text, close);
  }

  private finish({ outcome, exitCode, message }: JobResult): void {
    const length = Math.min(LENGTHS.message, this.pieceLength);
    const result = { outcome, exitCode, ...(message && { message: clip(message, length) }) };
    if (this.grant && this.grant.controller !== OWN) this.end(result);
    else void this.conclude(result, [this.view]);
  }

  private hear(event: JobEvent): void {
    if (this.ended) return;
    const { pauses, tests } = this.progress;
    const base = { outcome: null, exitCode: null, pauses, ...(tests && { tests }) };
    switch (event.kind) {
      case 'state':
        if (event.state === this.progress.state) return;
        this.progress = { ...base, state: event.state };
        break;
      case 'paused': {
        const pause = clipPause(event.pause, this.messageBytes * 0.4);
        this.progress = { ...base, state: 'paused', pause, pauses: pauses + 1 };
        this.review();
        break;
      }
      case 'build':
        this.progress = { ...this.progress, build: { ...event.build, name: clip(event.build.name, LENGTHS.name) } };
        break;
      case 'diagnostic':
        this.diagnostics.push(clipDiagnostic(event.diagnostic, this.messageBytes / 8));
        break;
      case 'test':
        this.progress = { ...this.progress, tests: event.counts };
        if (event.test) this.list(event.test);
        break;
      case 'formatted':
        this.keepFormatted(event.path, event.text);
        break;
      default:
        this.print({ stream: event.kind, text: event.text });
    }
    if (!this.ended) this.changed();
  }

  private list(test: TestCase): void {
    const { failed, all } = MAX_LISTED_TESTS;
    const hasRoom = test.status === 'failed' ? this.listedFailures++ < failed : this.tests.length < all - failed;
    if (hasRoom) this.tests.push(clipTest(test, this.messageBytes / 8));
  }

  private keepFormatted(path: string, formatted: string): void {
    const hash = fileAt(this.view, path)?.hash;
    if (!hash) return;
    for (const text of formatted ? piecesOf(formatted, this.pieceLength) : [''])
      this.formatted.push({ path, hash, text });
  }
}

/** The room's name and its recovery list are part of a revision, but not of the program. */
function sameProgram(a: ProjectView, b: ProjectView): boolean {
  return a.entryFile === b.entryFile && a.edition === b.edition && changedFiles(a, b).length === 0;
}
