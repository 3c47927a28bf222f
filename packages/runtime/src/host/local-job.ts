import type { ProjectView } from '@crabrix/project';
import type { Room } from '@crabrix/room';
import { clip, clipDiagnostic, clipPause, fitting } from '../jobs/clip.ts';
import type { Ending } from '../jobs/ending.ts';
import type { Engine, EngineJob, JobEvent, Readiness } from '../jobs/engine.ts';
import { Job, type Order } from '../jobs/job.ts';
import { type Answer, type CallOf, type Command, type Download, LENGTHS } from '../rpc/messages.ts';
import type { Grant } from './grants.ts';

export interface LocalOrder extends Order {
  id: string;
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

  constructor(room: Room, engine: Engine, { id, operation, stdin, breakpoints, source, grant }: LocalOrder) {
    const view = source();
    super(room, id, operation, view.revision);
    [this.grant, this.source, this.view] = [grant, source, view];
    const { readiness } = engine;
    const state = readiness.state === 'ready' ? 'compiling' : 'preparing';
    this.progress = { ...this.progress, state, download: downloadOf(readiness) };
    this.version = 1;
    const files = Object.fromEntries(view.files.map(({ path, text }) => [path, text]));
    const request = {
      files,
      entryFile: view.entryFile as string,
      edition: view.edition,
      operation,
      stdin,
      breakpoints,
    };
    this.running = engine.start(request, (event) => this.hear(event));
    const unsubscribe = engine.onReadiness((readiness) => {
      if (this.progress.state !== 'preparing') return;
      this.progress = { ...this.progress, download: downloadOf(readiness) };
      this.changed();
    });
    void this.running.result.then(({ outcome, exitCode, message }) => {
      unsubscribe();
      this.end({ outcome, exitCode, ...(message && { message: clip(message, LENGTHS.message) }) });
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
    else if (this.progress.state === 'paused' && this.progress.pauses === pauses) {
      this.hear({ kind: 'state', state: 'running' });
      if (command.kind === 'step') this.running.step(command.mode);
      else this.running.continue();
    }
  }

  /** What a follower lacks, as far as one message holds it. */
  after(has: CallOf<'follow'>): Answer<'follow'> {
    const bytes = this.room.limits.maxSignalBytes / 4;
    const chunks = fitting(this.output, has.chunks, bytes);
    const diagnostics = fitting(this.diagnostics, has.diagnostics, bytes / 2);
    const [sentChunks, sentDiagnostics] = [has.chunks + chunks.length, has.diagnostics + diagnostics.length];
    this.sealedChunks = Math.max(this.sealedChunks, Math.min(sentChunks, this.output.length));
    const isAll = sentChunks >= this.output.length && sentDiagnostics >= this.diagnostics.length;
    return { chunks, diagnostics, now: isAll ? { version: this.version, progress: this.progress } : undefined };
  }

  protected async deliver(command: Command): Promise<void> {
    this.obey(command, this.progress.pauses);
  }

  private hear(event: JobEvent): void {
    if (this.ended) return;
    const base = { outcome: null, exitCode: null, pauses: this.progress.pauses };
    if (event.kind === 'state') {
      if (event.state === this.progress.state) return;
      this.progress = { ...base, state: event.state };
    } else if (event.kind === 'paused') {
      this.progress = { ...base, state: 'paused', pause: clipPause(event.pause), pauses: base.pauses + 1 };
      this.review();
    } else if (event.kind === 'diagnostic') this.diagnostics.push(clipDiagnostic(event.diagnostic));
    else this.print({ stream: event.kind, text: event.text });
    if (!this.ended) this.changed();
  }
}

/** The room's name and its recovery list are part of a revision, but not of the program. */
function sameProgram(a: ProjectView, b: ProjectView): boolean {
  return (
    a.entryFile === b.entryFile &&
    a.edition === b.edition &&
    a.files.length === b.files.length &&
    a.files.every(({ path, text }, index) => path === b.files[index]?.path && text === b.files[index].text)
  );
}
