import { draftChanges } from '@crabrix/project';
import { CrabrixError, type Link } from '@crabrix/protocol';
import type { JoinOptions, Room } from '@crabrix/room';
import { type Commit, type Ledger, marksIn } from './ledger.ts';
import { type Machine, textOf, type World } from './world.ts';

const REFUSALS =
  /^(REVISION_CONFLICT|ROOM_\w+|LIMIT_EXCEEDED|CONTENT_MISSING|NOT_CONNECTED|RELAY_UNAVAILABLE|NETWORK_UNREACHABLE|PARTICIPANT_LIMIT_REACHED)$/;

/** A mark that is in the text, or one that was deleted from it. */
export type Fact = `${'+' | '-'}${string}`;

/** What an actor needs of its seed's run. */
interface Run {
  world: World;
  ledger: Ledger;
  deleted: Set<string>;
  inStore: Set<Fact>;
  mayOutgrow: boolean;
  newMark(fileId?: string): string;
  padding(): string;
  isExpiring(): boolean;
  note(line: string): void;
  broken(promise: string): void;
}

/** One participant, and what the room client has told it. */
export class Actor {
  room: Room | undefined;
  state: 'joining' | 'in' | 'out' = 'joining';
  /** Its own typing, until the client calls it saved. */
  unsaved: Fact[] = [];
  /** Acknowledged edits that this editor holds. They must outlive a restart if it does. */
  readonly held = new Set<Fact>();
  calls = 0;
  hasLive = false;
  private doubts: Commit[] = [];
  private awaySince: number | undefined;

  constructor(
    private readonly run: Run,
    readonly machine: Machine,
    readonly mode: Link['mode'],
  ) {}

  get isSaved() {
    return this.room?.saveState === 'saved';
  }

  join(link: Link, arrival?: Partial<JoinOptions>) {
    return this.machine.join(link, arrival).then(
      (room) => this.entered(room),
      (error) => {
        this.state = 'out';
        this.checkRefusal(error);
      },
    );
  }

  entered(room: Room) {
    [this.room, this.state] = [room, 'in'];
    room.on('save', () => this.checkSaved());
    room.on('reset', () => this.mode === 'edit' && this.broken('had its live document replaced.'));
    room.on('unusable', (number) => this.broken(`could not use entry ${number}.`));
    room.on('connectionState', (connectionState) => {
      const { now } = this.run.world.time;
      this.run.note(
        `${this.machine.name} ${connectionState.name} ${'cause' in connectionState ? connectionState.cause.message : ''}`,
      );
      if (connectionState.name === 'connected') this.awaySince = undefined;
      else this.awaySince ??= now;
      if (connectionState.name === 'closed') this.closed(connectionState.cause, now - this.awaySince!);
    });
    if (room.connectionState.name === 'closed') this.state = 'out';
  }

  /** Makes the live document, as opening the editor does. */
  look() {
    this.hasLive = true;
    return this.room!.live;
  }

  /** Says whether it had a file to type in. */
  type(fileId?: string) {
    const { dice } = this.run.world;
    const live = this.look();
    const open = live.project
      .view()
      .files.filter(({ id, loaded, binary }) => loaded && !binary && id === (fileId ?? id));
    if (open.length === 0) return false;
    const { id, text } = dice.pick(open);
    const offset = dice.between(0, text.length);
    const [victim] = marksIn(text[offset] ?? '');
    if (victim && dice.chance(0.25) && !this.run.ledger.commits.has(victim)) {
      this.run.deleted.add(victim);
      this.run.note(`${this.machine.name} deletes ${victim}`);
      live.type(id, offset, 1, '');
      this.unsaved.push(`-${victim}`);
    } else {
      const mark = this.run.newMark(id);
      this.run.note(`${this.machine.name} types ${mark}`);
      live.type(id, offset, 0, mark + this.run.padding());
      this.unsaved.push(`+${mark}`);
    }
    this.checkSaved();
    return true;
  }

  /** A call that writes no mark. It has to end, and with no surprising error. */
  attempt(call: Promise<unknown>, expected?: RegExp) {
    this.calls++;
    void call
      .catch((error) => error.code === 'OUTCOME_UNKNOWN' || expected?.test(error.code) || this.checkRefusal(error))
      .finally(() => this.calls--);
  }

  commit() {
    const { dice } = this.run.world;
    const mark = this.run.newMark();
    const path = dice.chance(0.1) ? `f${mark.charCodeAt(0)}.rs` : dice.pick(['main.rs', 'util.rs']);
    const commit: Commit = { mark, path, merge: dice.chance(0.5), drafts: [], outcome: 'pending', landings: [] };
    this.run.ledger.commits.set(mark, commit);
    void this.call(commit, dice.chance(0.4));
  }

  /** Repeats a call whose outcome is unknown, which its operation ID should make harmless. */
  repeat() {
    const doubt = this.doubts.shift();
    if (doubt) void this.call(doubt, true);
  }

  /** Takes note of all that this editor's acknowledged document holds. */
  witness() {
    if (this.mode !== 'edit' || this.state !== 'in') return;
    for (const mark of marksIn(textOf(this.room!.view()))) this.held.add(`+${mark}`);
  }

  leave() {
    this.witness();
    // What it held is in the store now, if the store that called it saved is still running.
    if (this.isSaved) for (const fact of this.held) this.stored(fact);
    this.room!.leave();
  }

  private async call(commit: Commit, once: boolean) {
    const { mark, path, merge } = commit;
    const room = this.room!;
    const text = `|${mark}${this.run.padding()}`;
    const change = path.startsWith('f') ? { path, text } : { path, edits: [{ oldText: '|', newText: text }] };
    const isRepeat = commit.outcome === 'unknown';
    this.run.note(`${this.machine.name} commits ${mark}${merge ? ' merge' : ''}${once ? ' once' : ''}`);
    this.calls++;
    try {
      const { before, after, draft } = await room.commit({
        merge,
        once: once ? { operationId: mark, hash: 'hash' } : undefined,
        draft(view) {
          commit.drafts.push(textOf(view));
          return draftChanges(view, { changes: [change] }, { limits: room.limits });
        },
      });
      commit.outcome = 'landed';
      this.acknowledged(`+${mark}`);
      const told = { before: textOf(before), after: textOf(after) };
      const happened = commit.landings.some(({ before, after }) => before === told.before && after === told.after);
      if (draft && !merge && !happened) this.broken(`was told of a landing of ${mark} that never happened.`);
      if (!told.after.includes(mark)) this.broken(`was given a revision without its commit ${mark}.`);
    } catch (error: any) {
      if (error.code !== 'OUTCOME_UNKNOWN') this.checkRefusal(error);
      commit.outcome = error.code === 'OUTCOME_UNKNOWN' || isRepeat ? 'unknown' : 'refused';
      if (once && commit.outcome === 'unknown') this.doubts.push(commit);
    }
    this.run.note(`${this.machine.name} hears that ${mark} is ${commit.outcome}`);
    this.calls--;
  }

  private checkRefusal(error: any) {
    if (!(error instanceof CrabrixError && REFUSALS.test(error.code))) this.broken(`was refused with ${error.stack}`);
    if (error.code === 'ROOM_BUDGET_EXCEEDED' && !this.run.mayOutgrow) this.broken('was told that the room is full.');
  }

  private checkSaved() {
    if (!this.isSaved) return;
    for (const fact of this.unsaved.splice(0)) this.acknowledged(fact);
  }

  private acknowledged(fact: Fact) {
    const mark = fact.slice(1);
    const isInView = textOf(this.room!.view()).includes(mark);
    const holds =
      fact[0] === '+' ? (isInView && this.run.ledger.stored.has(mark)) || this.run.deleted.has(mark) : !isInView;
    if (!holds) this.broken(`was told that ${fact} is saved, and it is not.`);
    this.held.add(fact);
    if (this.isSaved) this.stored(fact);
  }

  private stored(fact: Fact) {
    if (this.machine.wire.relay === this.run.world.relay) this.run.inStore.add(fact);
  }

  private closed({ code, message }: CrabrixError, awayMs: number) {
    this.state = 'out';
    const reasons: Record<string, boolean> = {
      NOT_CONNECTED: true,
      ROOM_EXPIRED: this.run.ledger.ended || this.run.isExpiring(),
      LIMIT_EXCEEDED: this.run.mayOutgrow,
    };
    if (!reasons[code]) this.broken(`lost the room for good after ${awayMs} ms away: ${message}`);
  }

  private broken(what: string) {
    this.run.broken(`${this.machine.name} ${what}`);
  }
}
