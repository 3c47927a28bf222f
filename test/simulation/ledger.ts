import { Project, type ProjectView } from '@crabrix/project';
import { updateDecoder } from '@crabrix/project/yjs';
import { type Bytes, DEFAULT_LIMITS, DocumentPackets, keysOf, type Link, Sealer } from '@crabrix/protocol';
import type { MemoryStore } from '@crabrix/relay';
import * as Y from 'yjs';
import { textOf } from './world.ts';

/** One call to `commit`. Its mark is a character that nothing else writes. */
export interface Commit {
  mark: string;
  path: string;
  merge: boolean;
  /** The text that each attempt was drafted on. */
  drafts: string[];
  outcome: 'pending' | 'landed' | 'refused' | 'unknown';
  /** The text on either side of it, in each epoch in which the store took it as a commit. */
  landings: { before: string; after: string }[];
}

/** What the stores really accepted, read from their side and with no help from the room client. */
export class Ledger {
  readonly commits = new Map<string, Commit>();
  /** Every mark that a store has ever held. */
  readonly stored = new Set<string>();
  /** The text in the running store, while it has the room. */
  text: string | undefined;
  view: ProjectView | undefined;
  readonly counts = {
    updates: 0,
    conflicts: 0,
    fullRooms: 0,
    snapshots: 0,
    restores: -1,
    racingSeeds: 0,
    enclosures: 0,
    missingBlobs: 0,
  };
  /** Whether any store has been told to end the room. */
  ended = false;
  private current: MemoryStore | undefined;
  private packets: Promise<DocumentPackets>;
  private blobs!: Sealer;
  private open!: (packets: DocumentPackets) => void;
  private reading: Promise<void> = Promise.resolve();

  constructor(private readonly broken: (promise: string) => void) {
    this.packets = new Promise((resolve) => {
      this.open = resolve;
    });
  }

  async learn(link: Link) {
    const keys = await keysOf(link);
    const packets = await DocumentPackets.for(link.roomId, keys);
    await packets.trust(keys.editor!.signer.publicKey);
    this.blobs = await Sealer.for('blob', link.roomId, keys.contentKey);
    this.open(packets);
  }

  /** Listens in on a new store. */
  watch(store: MemoryStore) {
    const doc = new Y.Doc();
    const project = new Project(doc, DEFAULT_LIMITS);
    const [create, append, compact] = [store.create.bind(store), store.append.bind(store), store.compact.bind(store)];
    let created = false;
    let text = '';
    const read = (step: (packets: DocumentPackets) => Promise<void>) => {
      this.reading = this.reading.then(async () => step(await this.packets)).catch((error) => this.broken(`${error}`));
    };
    const changed = () => {
      text = textOf(project.view());
      if (this.current === store) [this.text, this.view] = [text, project.view()];
      this.note(text);
    };
    [this.current, this.text] = [store, undefined];

    store.create = async (room) => {
      const refused = await create(room);
      if (refused || created) return refused;
      created = true;
      this.counts.restores++;
      read(async (packets) => {
        Y.applyUpdateV2(doc, (await packets.openSnapshot(room.snapshot, { epoch: room.epoch, number: 0 })) as Bytes);
        changed();
      });
      return refused;
    };
    store.append = async (claim, entry) => {
      const { packet } = entry;
      const result = await append(claim, entry);
      if (result.refused === 'conflict') this.counts.conflicts++;
      if (result.refused === 'full') this.counts.fullRooms++;
      if (result.refused) return result;
      this.counts.updates++;
      if (claim.mode !== 'edit') this.broken('The store took an update from a viewer.');
      read(async (packets) => {
        const [entry] = await packets.openUpdates([packet]);
        const before = text;
        const omitted = entry!.enclosure && (await this.enclosedText(entry!.enclosure));
        Y.applyUpdateV2(doc, entry!.update, undefined, updateDecoder(omitted));
        if (doc.store.pendingStructs || doc.store.pendingDs) this.broken('An update came before one that it needs.');
        changed();
        if (entry!.commit) this.landed(before, text);
      });
      return result;
    };
    const end = store.end.bind(store);
    store.end = (...given) => {
      this.ended = true;
      if (this.current === store) this.forget();
      return end(...given);
    };
    store.compact = (...given) => {
      this.counts.snapshots++;
      return compact(...given);
    };
    return store;
  }

  /** The running store no longer has the room. */
  forget() {
    [this.current, this.text] = [undefined, undefined];
  }

  private async enclosedText(packets: Bytes[]) {
    this.counts.enclosures++;
    const pieces = await Promise.all(packets.map((packet) => this.blobs.open(packet)));
    return Buffer.concat(pieces as Bytes[]).toString();
  }

  private note(text: string) {
    const seen = new Set<string>();
    for (const mark of marksIn(text)) {
      if (seen.has(mark)) this.broken(`${mark} was applied twice: ${text}`);
      seen.add(mark);
      this.stored.add(mark);
    }
  }

  private landed(before: string, after: string) {
    const commit = marksIn(after)
      .filter((mark) => !before.includes(mark))
      .map((mark) => this.commits.get(mark))[0];
    if (!commit) return;
    commit.landings.push({ before, after });
    // A merge allows for typing and for commits to other files, so only the marks of commits to its own count.
    const counted = (text: string) =>
      commit.merge ? `${marksIn(text).filter((mark) => this.commits.get(mark)?.path === commit.path)}` : text;
    if (counted(commit.drafts.at(-1)!) !== counted(before)) {
      this.broken(`Commit ${commit.mark} broke its condition: drafted on ${commit.drafts.at(-1)}, landed on ${before}`);
    }
  }
}

export function marksIn(text: string): string[] {
  return text.match(/[\u4e00-\u9fff]/g) ?? [];
}
