import { type BlobCache, changesBetween, type Message, type ProjectView, type ViewChange } from '@crabrix/project';
import { type DocumentUpdate, lackedBy, stateOf } from '@crabrix/project/yjs';
import {
  type Bytes,
  CrabrixError,
  type DocumentPackets,
  equalBytes,
  type Limits,
  NO_EPOCH,
  type RelayFrameOf,
  sha256,
  type Update,
} from '@crabrix/protocol';
import * as Y from 'yjs';
import { Emitter } from '../async/emitter.ts';
import type { Enclosures } from '../content/enclosures.ts';
import { Log } from './log.ts';

/** Packets are opened this much at a time, since each may inflate a thousandfold. */
const BATCH_BYTES = 64 * 1024;

/** An update with its enclosure opened. */
export type OpenUpdate = Update & DocumentUpdate;

export interface Entry {
  author: Update['author'];
  commit: boolean;
  own: boolean;
  fileIds: string[];
  /** Empty for typing. */
  changes: ViewChange[];
  messages: Message[];
  /** Whether files were added, moved or deleted, or a setting changed. */
  structure: boolean;
}

export interface ReplicaEvents {
  /** For documents that follow this one: the next update, or `undefined` when they must start again from `state`. */
  update: { update: DocumentUpdate | undefined; commit: boolean; own: boolean };
  /** An entry changed the document. */
  entry: Entry;
  /** A snapshot took the place of the log. `lacked` is what this client had and the room has not. */
  replaced: { before: Log; lacked: Bytes | undefined };
  /** An entry could not be used, or not all of it. */
  unusable: number;
}

export function gapError(): CrabrixError {
  return new CrabrixError('RELAY_UNAVAILABLE', 'An update went missing on the way from the relay.');
}

/** Opens what the relay sends and applies it to the log, in order. */
export class Replica extends Emitter<ReplicaEvents> {
  log: Log;
  /** The hash of a bad snapshot. The relay sends it again until it is replaced, and it can be slow to refuse. */
  private unreadable: Bytes | undefined;

  constructor(
    private readonly packets: DocumentPackets,
    private readonly enclosures: Enclosures,
    private readonly limits: Limits,
    private readonly canPublish: boolean,
    readonly blobs: BlobCache,
    state: Bytes = stateOf(new Y.Doc()),
  ) {
    super();
    this.log = new Log(state, { epoch: NO_EPOCH, number: 0 }, limits, blobs);
    this.log.project.takeTouched();
  }

  view(): ProjectView {
    return this.log.project.view();
  }

  /** Takes a snapshot and its tail as one step. False, with nothing changed, if the snapshot cannot be opened. */
  async sync({ epoch, base, snapshot, packets }: RelayFrameOf<'sync'>): Promise<boolean> {
    if (snapshot.length === 0 && epoch === this.log.epoch) {
      await this.entries(base + 1, packets);
      return true;
    }
    const log = await this.openLog(snapshot, epoch, base);
    if (!log) return false;
    await this.open(packets, (entry) => {
      if (log.append(entry) !== 'whole') this.emit('unusable', log.number);
    });
    log.project.takeTouched();
    const before = this.log;
    this.log = log;
    const lacked = this.canPublish && before.epoch !== NO_EPOCH ? lackedBy(log.doc, before.doc) : undefined;
    this.emit('update', { update: undefined, commit: true, own: false });
    this.emit('replaced', { before, lacked });
    return true;
  }

  /** Applies consecutive entries from number `first`. Those already applied are passed over. */
  async entries(first: number, packets: Bytes[]): Promise<void> {
    if (first > this.log.number + 1) throw gapError();
    const fresh = packets.slice(this.log.number + 1 - first);
    await this.open(fresh, (entry) => this.apply(entry, false));
  }

  apply(entry: OpenUpdate | undefined, own: boolean): void {
    const before = entry?.commit ? this.view() : undefined;
    const applied = this.log.append(entry);
    if (applied !== 'whole') this.emit('unusable', this.log.number);
    if (!entry || applied === 'skipped') return;
    const { author, commit } = entry;
    this.emit('update', { update: applied === 'whole' ? entry : undefined, commit, own });
    const changes = before ? changesBetween(before, this.view()) : [];
    this.emit('entry', { author, commit, own, changes, ...this.log.project.takeTouched() });
  }

  private async open(packets: Bytes[], use: (entry: OpenUpdate | undefined) => void): Promise<void> {
    for (let start = 0, end = 0; start < packets.length; start = end) {
      for (let bytes = 0; end < packets.length && bytes < BATCH_BYTES; end++) bytes += (packets[end] as Bytes).length;
      for (const entry of await this.packets.openUpdates(packets.slice(start, end)))
        use(entry?.enclosure ? await this.withText(entry, entry.enclosure) : entry);
    }
  }

  private async withText(entry: Update, enclosure: Bytes[]): Promise<OpenUpdate | undefined> {
    const omitted = await this.enclosures.open(enclosure);
    return omitted === undefined ? undefined : { ...entry, omitted };
  }

  private async openLog(snapshot: Bytes, epoch: string, number: number): Promise<Log | undefined> {
    const state = await this.packets.openSnapshot(snapshot, { epoch, number });
    if (!state || (this.unreadable && equalBytes(sha256(state), this.unreadable))) return undefined;
    try {
      return new Log(state, { epoch, number }, this.limits, this.blobs);
    } catch {
      this.unreadable = sha256(state);
      return undefined;
    }
  }
}
