import { CrabrixError, DEFAULT_LIMITS } from '@crabrix/protocol';
import type { Receipt } from '@crabrix/room';
import { reasonOfName } from '../../../packages/folder/src/guard/kinds.ts';
import { baseOf } from '../../../packages/folder/src/live/joining.ts';
import type { FolderNotice } from '../../../packages/folder/src/live/notices.ts';
import type { Disk, Memory, Remote, Unconfirmed } from '../../../packages/folder/src/live/ports.ts';
import { Synchronizer } from '../../../packages/folder/src/live/synchronizer.ts';
import type { Incoming } from '../../../packages/folder/src/reconcile/incoming.ts';
import type { Base, Seen } from '../../../packages/folder/src/reconcile/state.ts';
import type { Replica } from '../../../packages/project/src/document/replica.fixture.ts';

/** Faults that can be put in on purpose, to show that the verdict notices them. */
export type Fault = 'blind-writes' | 'no-history' | 'no-rescan' | 'no-gate';

export interface Surroundings {
  room: Replica;
  fault?: Fault;
  now(): number;
  /** Whether a mishap of this likelihood happens now. */
  mishap(chance: number): boolean;
  /** Lets the others act in the middle of a pass. */
  meanwhile(): void;
  written(machine: Machine, path: string, before: string | undefined, after: string | undefined): void;
}

export class Crash extends Error {}

const textOf = (base: Base | undefined) => base && Buffer.from(base.data).toString();

/** The real synchronizer, over a disk and a memory that are maps, and a link to the room that fails. */
export class Machine implements Disk, Memory, Remote {
  readonly limits = DEFAULT_LIMITS;
  readonly files = new Map<string, string>();
  readonly bases = new Map<string, Base>();
  readonly departed = new Map<string, Base>();
  readonly intents = new Map<string, Base>();
  readonly marks = new Map();
  readonly notices: FolderNotice[] = [];
  /** All that was kept of each path, since it was last cleared. */
  readonly copies = new Map<string, string>();
  readonly originals = 'originals';
  unconfirmed: Unconfirmed | undefined;
  /** Paths whose events have arrived. */
  readonly events = new Set<string>();
  synchronizer!: Synchronizer;
  isOnline = true;
  private known: Replica;
  private attempts = 0;
  private readonly landed = new Set<number>();
  private readonly unanswered = new Map<string, Awaited<ReturnType<Remote['commit']>>>();

  constructor(
    readonly name: string,
    private readonly world: Surroundings,
  ) {
    this.known = world.room.fork();
    for (const file of world.room.view().files) {
      this.files.set(file.path, file.text);
      this.bases.set(file.path, baseOf({ data: file.data(), executable: false }, file.id));
    }
    this.restart();
  }

  restart() {
    const judge = () => (path: string) => {
      const reason = reasonOfName(path);
      return reason && this.world.fault !== 'no-gate' ? { reason } : undefined;
    };
    const tell = (notice: FolderNotice) => this.notices.push(notice);
    const ports = { disk: this, memory: this, remote: this };
    this.synchronizer = new Synchronizer({ ...ports, judge, tell, acceptAll: false, now: this.world.now });
    this.rescan();
  }

  rescan() {
    if (this.world.fault === 'no-rescan') return;
    for (const path of [...this.files.keys(), ...this.bases.keys()]) this.events.add(path);
    this.synchronizer.retry();
  }

  /** What the person's tools do. */
  change(path: string, text: string | undefined) {
    if (text === undefined) this.files.delete(path);
    else this.files.set(path, text);
    if (!this.world.mishap(0.15)) this.events.add(path);
  }

  catchUp() {
    this.known.pull(this.world.room);
  }

  view() {
    return this.known.view();
  }

  async load() {}

  async commit({ draft, once, onSend }: Parameters<Remote['commit']>[0]) {
    if (!this.isOnline || this.world.mishap(0.05)) throw new CrabrixError('RELAY_UNAVAILABLE', 'Away.');
    // As in a real room, other commits come before this one, and typing may come beside it.
    this.catchUp();
    const earlier = once && this.unanswered.get(once.operationId);
    if (earlier) return earlier;
    const planned = draft(this.view());
    const receipt = { client: 0, clock: ++this.attempts };
    if (planned.changed) onSend?.(receipt);
    if (this.world.mishap(0.01)) throw new Crash();
    this.world.meanwhile();
    this.known.commit(planned);
    this.known.sync(this.world.room);
    this.landed.add(receipt.clock);
    if (this.world.mishap(0.01)) throw new Crash();
    const result = { after: this.view(), draft: planned };
    if (!this.world.mishap(0.04)) return result;
    if (once) this.unanswered.set(once.operationId, result);
    throw new CrabrixError('OUTCOME_UNKNOWN', 'No answer came.');
  }

  hasLanded({ clock }: Receipt) {
    return this.landed.has(clock);
  }

  async look(paths: Iterable<string>) {
    const seen = new Map<string, Seen>();
    const all = new Set([...paths, ...this.events]);
    this.events.clear();
    for (const path of all) {
      const text = this.files.get(path);
      if (this.world.mishap(0.05)) {
        this.events.add(path);
        seen.set(path, { state: 'unsettled' });
      } else if (text === undefined) seen.set(path, { state: 'absent' });
      else seen.set(path, { state: 'file', data: new TextEncoder().encode(text), executable: false, byGit: false });
    }
    this.world.meanwhile();
    return seen;
  }

  apply({ path, before, after, source }: Incoming) {
    const holds =
      this.files.get(path) === textOf(before) && (!source || this.files.get(source.path) === textOf(source.base));
    if (!holds && this.world.fault !== 'blind-writes') return false;
    if (this.world.mishap(0.03)) throw new Error('the disk is full');
    this.world.written(this, path, this.files.get(path), textOf(after));
    if (source) this.change(source.path, undefined);
    this.change(path, textOf(after));
    return true;
  }

  setBase(path: string, base: Base | undefined) {
    if (this.world.mishap(0.01)) throw new Crash();
    this.departed.delete(path);
    this.intents.delete(path);
    if (!base) this.bases.delete(path);
    else this.bases.set(path, this.world.fault === 'no-history' ? { ...base, history: [] } : base);
  }

  intend(path: string, base: Base | undefined) {
    if (base) this.intents.set(path, base);
    else this.intents.delete(path);
  }

  depart(path: string) {
    if (this.world.mishap(0.01)) throw new Crash();
    this.departed.set(path, this.bases.get(path)!);
    this.bases.delete(path);
  }

  setMarks() {}

  setUnconfirmed(commit: Unconfirmed | undefined) {
    this.unconfirmed = commit;
  }

  keepOriginal(path: string, data: Uint8Array) {
    this.copies.set(path, (this.copies.get(path) ?? '') + Buffer.from(data).toString());
  }
}
