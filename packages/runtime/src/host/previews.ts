import { displayName, Emitter, type Participant, type Room } from '@crabrix/room';
import { announce, announced } from '../rpc/announcement.ts';
import { type Announcements, LENGTHS } from '../rpc/messages.ts';
import type { LocalJob } from './local-job.ts';

const PREVIEW_LINES = 12;
const REMEMBERED_SEATS = 256;
/** A viewer cannot write, and must not be able to push editors' events out of the activity list either. */
const VIEWER_REPORT_MS = 2000;

/** A participant's own word about its latest run. Nothing vouches for it. */
export type Preview = Announcements['run'] & { by: { id: string; name: string } };

function plain(text: string): string {
  return text.toWellFormed().replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '');
}

/** The first error's beginning, or else the end of the output, where a result or a panic is. */
function excerpt({ progress, diagnostics, output }: LocalJob): string {
  const error = progress.outcome === 'compile-error' && diagnostics.find(({ level }) => level === 'error');
  if (error) return error.rendered.slice(0, LENGTHS.preview).split('\n', PREVIEW_LINES).join('\n');
  let tail = progress.message ? `\n${progress.message}` : '';
  for (let at = output.length - 1; at >= 0 && tail.length < LENGTHS.preview; at--) tail = output[at]?.text + tail;
  return tail.trimEnd().slice(-LENGTHS.preview).split('\n').slice(-PREVIEW_LINES).join('\n').replace(/^\n+/, '');
}

/** Tells everyone how a job on this device stands. */
export function report(room: Room, job: LocalJob): void {
  const { id, operation, sourceRevision, progress, grant } = job;
  const state = progress.state === 'paused' ? 'running' : progress.state;
  const run = {
    job: id,
    operation,
    revision: sourceRevision,
    state,
    outcome: progress.outcome,
    diagnostics: job.ended ? job.diagnostics.length : 0,
    text: job.ended ? plain(excerpt(job)).trimEnd() : '',
    requester: grant?.controller.seat ? { seat: grant.controller.seat, name: grant.name } : undefined,
  };
  try {
    announce(room, 'run', run);
  } catch {
    // A relay with a small limit on presence costs others the preview, never this person the job.
    announce(room, 'run', undefined);
  }
}

function previewOf(participant: Participant | undefined): Preview | undefined {
  const run = announced(participant, 'run');
  if (!participant || !run) return undefined;
  const requester = run.requester && { ...run.requester, name: displayName(run.requester.name) };
  return { ...run, text: plain(run.text), requester, by: { id: participant.id, name: participant.name } };
}

/** Others' runs. Each that ends also becomes a `run` event in the room's activity. It needs no engine. */
export class Previews extends Emitter<{ change: Preview | undefined }> {
  /** The last ended job of each seat, which a reconnect announces again. */
  private readonly noted = new Map<string, string>();
  private viewerReportAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly room: Room) {
    super();
    for (const { by, job, outcome } of this.all) if (outcome) this.noted.set(by.id, job);
    room.presence.on('state', ({ participant, before }) => {
      const preview = previewOf(participant);
      if (JSON.stringify(preview) === JSON.stringify(previewOf(before))) return;
      if (preview) this.note(preview, participant);
      this.emit('change', preview);
    });
    room.presence.on('leave', ({ participant }) => previewOf(participant) && this.emit('change', undefined));
  }

  /** The latest run of each other participant. */
  get all(): Preview[] {
    return this.room.presence.others().flatMap((participant) => previewOf(participant) ?? []);
  }

  private note({ by, job, outcome, diagnostics, text, requester }: Preview, { mode }: Participant): void {
    if (!outcome || this.noted.get(by.id) === job) return;
    this.noted.delete(by.id);
    this.noted.set(by.id, job);
    if (this.noted.size > REMEMBERED_SEATS) this.noted.delete(this.noted.keys().next().value as string);
    if (requester?.seat === this.room.presence.self.id) return;
    if (mode === 'view') {
      const now = this.room.environment.clock.now();
      if (now - this.viewerReportAt < VIEWER_REPORT_MS) return;
      this.viewerReportAt = now;
    }
    this.room.activity.add(by, { kind: 'run', outcome, diagnostics, preview: text });
  }
}
