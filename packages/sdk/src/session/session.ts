import type { LiveFolder } from '@crabrix/folder';
import { contentsOfDiff, diffViews, type ProjectView, Revisions } from '@crabrix/project';
import { type Mode, randomBytes, toHex } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { Previews } from '@crabrix/runtime/previews';
import { handoffOf } from '../connection/handoff.ts';
import type { PublicAddress } from '../connection/public-address.ts';
import type { Handoff } from '../types/rooms.ts';

const WARN_MINUTES = 10;
/** The relay forwards an update as it acknowledges it, so a revision that another client was told is not far behind. */
const CATCH_UP_MS = 500;

export function describeDiff(before: ProjectView | undefined, after: ProjectView): string {
  return before ? diffViews(before, after) : 'No diff: the earlier revision is not remembered. Read the files.';
}

/** One stay in one room, and what the caller has been told during it. */
export class RoomSession {
  readonly id = toHex(randomBytes(3));
  readonly revisions = new Revisions();
  /** The revision in the caller's last result. */
  lastRevision: string | undefined;
  /** It closes with the room. */
  folder: LiveFolder | undefined;

  constructor(
    readonly room: Room,
    readonly publicAddress?: PublicAddress,
  ) {
    new Previews(room);
    publicAddress?.leadTo(room);
  }

  get expiresAt(): string {
    return new Date(this.room.link.expiresAt).toISOString();
  }

  /** Whether the room is gone, as opposed to left. */
  get hasEnded(): boolean {
    const { connectionState } = this.room;
    return connectionState.name === 'closed' && connectionState.cause.code !== 'NOT_CONNECTED';
  }

  get warning(): string | undefined {
    const { connectionState, link } = this.room;
    if (connectionState.name === 'closed') return undefined;
    if (connectionState.name === 'reconnecting')
      return `Reconnecting, so this may be out of date. ${connectionState.cause.message}`;
    if (this.room.mayBeStale) return 'The relay did not answer within a second, so this may be out of date.';
    if (this.publicAddress?.warning) return this.publicAddress.warning;
    if (this.room.saveState === 'stuck') {
      return 'The relay lost this room and has no space for all that this client holds, so others see less. Take a snapshot to keep it.';
    }
    const minutes = Math.max(1, Math.ceil((link.expiresAt - this.room.now()) / 60_000));
    if (minutes > WARN_MINUTES) return undefined;
    return `The room expires in ${minutes} min and cannot be extended. Take a snapshot to keep the files.`;
  }

  /** Remembers a revision that the caller is about to see, so that a later merge can start from it. */
  handOut(view: ProjectView = this.room.view()): ProjectView {
    this.revisions.remember(view);
    this.lastRevision = view.revision;
    return view;
  }

  knows(revision: string): boolean {
    return revision === this.room.view().revision || !!this.revisions.recall(revision);
  }

  /** Waits briefly for a revision that this client has never seen: the caller may have it from another client. */
  async catchUp(revision: string | undefined, signal?: AbortSignal): Promise<void> {
    const { room, revisions } = this;
    if (!revision || this.knows(revision)) return;
    const unsubscribe = room.on('change', () => {
      if (room.view().revision === revision) revisions.remember(room.view());
    });
    const isOver = (): boolean => !!revisions.recall(revision) || room.connectionState.name === 'closed';
    // On a slow link or a busy machine it may still be on its way, ahead of the answer to a ping.
    if (!(await room.watch.until(isOver, CATCH_UP_MS, signal)) && !signal?.aborted) await room.refresh();
    unsubscribe();
  }

  /** What changed between a revision that the caller knows and `view`. */
  async diffSince(revision: string, view: ProjectView): Promise<string> {
    return describeDiff(await this.recall(revision, view), view);
  }

  /** A revision that the caller knows, with what a diff from it needs. The diff names any file that did not load. */
  async recall(revision: string, view: ProjectView): Promise<ProjectView | undefined> {
    const before = this.revisions.recall(revision);
    const canLoad = before && this.room.connectionState.name === 'connected';
    if (canLoad) await this.room.load(contentsOfDiff(before, view)).catch(() => {});
    return before;
  }

  handoff(mode: Mode = this.room.link.mode): Handoff {
    this.publicAddress?.handedOut();
    return handoffOf(this.room, this.publicAddress, mode);
  }
}
