import type { Project } from '@crabrix/project';
import { type DocumentUpdate, lackedBy } from '@crabrix/project/yjs';
import type { Bytes, Clock } from '@crabrix/protocol';
import { Emitter } from '../async/emitter.ts';
import type { Watch } from '../async/watch.ts';
import type { Log } from '../log/log.ts';
import type { Replica } from '../log/replica.ts';

/** Longer than the longest backoff. */
const REGROUP_MS = 5000;

/**
 *           told `unknown`              greeted
 *   away ─────────────────▶ missing ─────────────▶ offered
 *    ▲ │ synced                                       │ synced
 *    │ └──────────────▶ publishing ──▶ regrouping ◀───┘ (through publishing, if another editor was first)
 *    └─ socket lost, in any state          └──▶ whole
 */
type State =
  /** Without a socket, or about to join. */
  | { name: 'away' }
  /** The relay does not have the room, so this editor will offer its own document. A new room starts here too. */
  | { name: 'missing' }
  /** It has sent `create` under this epoch. */
  | { name: 'offered'; epoch: string }
  /** The room lacks changes that this editor holds, and they are on their way. */
  | { name: 'publishing' }
  /** Other editors may hold acknowledged commits that the room lacks, so new ones wait a little for them. */
  | { name: 'regrouping' }
  | { name: 'whole' };

export interface RestorationParts {
  replica: Replica;
  watch: Watch;
  clock: Clock;
  isEditor: boolean;
  isNewRoom: boolean;
  /** The other editors. One that has announced itself has published what it holds. */
  editors(): { id: string; announced: boolean }[];
}

export interface RestorationEvents {
  /** What has to be sent to the room. `published` is called once it has been. */
  lacked: Bytes;
  /** The log belongs to another epoch than before. */
  epoch: undefined;
  /** `project` or `isPublishing` has changed. */
  change: undefined;
}

/** Brings a room back after the relay has lost it, at any time before it expires. */
export class Restoration extends Emitter<RestorationEvents> {
  private state: State;
  private epoch: string | undefined;
  /** The document from before, kept up to date, while the room lacks some of it. It outlives sockets. */
  private held: Log | undefined;
  /** The editors to wait for, and until when. */
  private awaited = { ids: [] as string[], until: 0 };

  constructor(private readonly parts: RestorationParts) {
    super();
    this.state = { name: parts.isNewRoom ? 'missing' : 'away' };
    parts.replica.on('update', ({ update }) => this.isSeated && this.follow(update));
    parts.replica.on('replaced', ({ before, lacked }) => {
      if (!lacked) return;
      this.held ??= before;
      this.emit('lacked', lacked);
    });
  }

  /** The acknowledged project, from which saved text never vanishes while the room has yet to get it back. */
  get project(): Project {
    return (this.held ?? this.parts.replica.log).project;
  }

  get isPublishing(): boolean {
    return !!this.held;
  }

  /** The socket is gone, or the relay has refused it. */
  lost(isRoomUnknown: boolean): void {
    const { clock, editors, isEditor } = this.parts;
    if (this.isSeated) {
      const earlier = clock.now() < this.awaited.until ? this.awaited.ids : [];
      this.awaited.ids = [...new Set([...editors().map(({ id }) => id), ...earlier])];
    }
    this.state = { name: isRoomUnknown && isEditor ? 'missing' : 'away' };
  }

  /** Whether to answer this greeting with `create`. */
  offers(epoch: string): boolean {
    if (this.state.name === 'missing') this.state = { name: 'offered', epoch };
    return this.state.name === 'offered';
  }

  /** Before a sync is applied. If this client's offer was taken, the room's snapshot is its own document. */
  syncing(epoch: string): void {
    const { state } = this;
    if (state.name === 'offered' && state.epoch === epoch) Object.assign(this.parts.replica.log, { epoch, number: 0 });
    this.state = { name: 'away' };
  }

  synced(): void {
    const { replica, clock } = this.parts;
    const isRestored = this.epoch !== undefined && this.epoch !== replica.log.epoch;
    this.epoch = replica.log.epoch;
    if (isRestored) this.awaited.until = clock.now() + REGROUP_MS;
    this.state = { name: this.held ? 'publishing' : 'regrouping' };
    if (isRestored) this.emit('epoch', undefined);
    if (!this.held) return;
    this.follow(undefined);
    this.emit('change', undefined);
  }

  published(): void {
    if (!this.held) return;
    this.held = undefined;
    if (this.state.name === 'publishing') this.state = { name: 'regrouping' };
    this.emit('change', undefined);
  }

  /** Resolves once the other editors have had their chance to publish, or the socket is lost. */
  async regrouped(): Promise<void> {
    const { watch, clock, editors } = this.parts;
    const { state, awaited } = this;
    if (state.name !== 'regrouping') return;
    // A clock that is set back must not lengthen the wait.
    const left = Math.min(REGROUP_MS, awaited.until - clock.now());
    const areBack = (): boolean =>
      awaited.ids.every((id) => editors().some((each) => each.id === id && each.announced));
    if (left > 0) await watch.until(() => areBack() || this.state !== state, left);
    if (this.state !== state) return;
    this.state = { name: 'whole' };
    awaited.until = 0;
  }

  private get isSeated(): boolean {
    return ['publishing', 'regrouping', 'whole'].includes(this.state.name);
  }

  /** Without an update, takes whatever the log has that the held document lacks. */
  private follow(update: DocumentUpdate | undefined): void {
    const { held } = this;
    if (!held) return;
    const lacked = (): DocumentUpdate | undefined => {
      const update = lackedBy(held.doc, this.parts.replica.log.doc);
      return update && { update };
    };
    held.append(update ?? lacked());
    held.project.takeTouched();
  }
}
