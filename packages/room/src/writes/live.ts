import {
  type BlobCache,
  checkTyping,
  findFile,
  type Growth,
  growthOf,
  normalizeText,
  Project,
  typingSlack,
} from '@crabrix/project';
import {
  clientsOf,
  clockOf,
  copyFrom,
  type DocumentUpdate,
  type Seed,
  Typing,
  updateDecoder,
} from '@crabrix/project/yjs';
import { type Bytes, CrabrixError, type Limits, refusalError } from '@crabrix/protocol';
import { uint32 } from 'lib0/random';
import * as Y from 'yjs';
import type { Log } from '../log/log.ts';

/** The origin of every transaction that came from the log. Undo should leave those alone. */
export const FROM_LOG = Symbol('from the log');

const SEEDING = Symbol('seeding');
const MAX_BYTES_PER_UNIT = 3;

/** The document that a person types in: the acknowledged one plus their own typing, saved or not. */
export class LiveDocument {
  readonly doc: Y.Doc;
  readonly project: Project;
  /** Bytes that can be typed anywhere without reaching a limit. It spares most keystrokes a look at the project. */
  private slack = 0;
  /** How much the log has from this document's client ID. */
  private logged = 0;
  /** The seeds of files that are open here and that the log has no text for. Each is sent with the first key in it. */
  private readonly seeds = new Map<object, Seed & { isSent?: true }>();

  /** Without `publish` it is a viewer's. That is called at the first key since the last typing was encoded. */
  constructor(
    state: Bytes,
    private readonly limits: Limits,
    blobs: BlobCache,
    private readonly publish: ((encode: () => Bytes) => void) | undefined,
  ) {
    this.doc = copyFrom(state);
    this.project = new Project(this.doc, limits, blobs);
    if (!publish) return;
    let typing: Typing | undefined;
    const seeds: Bytes[] = [];
    this.doc.on('afterTransaction', (transaction) => {
      if (transaction.origin === FROM_LOG || transaction.origin === SEEDING) return;
      for (const text of transaction.changed.keys()) {
        const seed = this.seeds.get(text);
        if (!seed || seed.isSent) continue;
        seed.isSent = true;
        seeds.push(seed.update);
      }
      const { clientID } = this.doc;
      const units = (transaction.afterState.get(clientID) ?? 0) - (transaction.beforeState.get(clientID) ?? 0);
      this.slack -= units * MAX_BYTES_PER_UNIT;
      const stretch = typing ?? new Typing(this.doc);
      if (!stretch.note(transaction) || typing) return;
      typing = stretch;
      publish(() => {
        typing = undefined;
        return Y.mergeUpdates([...seeds.splice(0), stretch.encode()]) as Bytes;
      });
    });
  }

  /** The text to bind an editor to. A binary file has none. Throws unless the file is loaded, and sends nothing. */
  open(fileId: string): Y.Text | undefined {
    const seed = this.project.seed(fileId);
    if (seed) Y.applyUpdate(this.doc, seed.update, SEEDING);
    const text = this.project.text(fileId);
    if (seed && text) this.seeds.set(text, seed);
    return text;
  }

  /** Throws if typing that grows a file by that much may not enter the document. An editor calls it first. */
  check(fileId: string, growth: Growth): void {
    if (!this.publish) throw refusalError('read-only');
    if (growth.bytes + Math.max(0, growth.lines) <= Math.max(0, this.slack)) return;
    const view = this.project.view();
    checkTyping(view, fileId, growth, this.limits);
    this.slack = typingSlack(view, this.limits);
  }

  /** One keystroke or paste, for a program that types. Offsets are UTF-16, and must not split a surrogate pair. */
  type(fileId: string, offset: number, deleteCount: number, typed: string): void {
    const shared = this.open(fileId);
    if (!shared || offset < 0 || deleteCount < 0 || offset + deleteCount > shared.length) {
      const { path } = findFile(this.project.view(), { id: fileId });
      throw new CrabrixError('INVALID_ARGUMENT', `That range is not inside ${path}.`);
    }
    const { text } = normalizeText(typed);
    const { bytes, lines } = growthOf(text);
    // A deleted code unit frees at least one byte.
    this.check(fileId, { bytes: bytes - deleteCount, lines });
    this.doc.transact(() => {
      shared.delete(offset, deleteCount);
      shared.insert(offset, text);
    });
  }

  /**
   * Takes in what the log just did: one update, or without one its whole state. Gives false when the two may no
   * longer agree, since something under one of this document's client IDs has come from elsewhere. Mostly that is an echo.
   */
  follow(
    log: Log,
    update: DocumentUpdate | undefined,
    { commit, isOwnTyping }: { commit: boolean; isOwnTyping: boolean },
  ): boolean {
    const { doc } = this;
    const logged = clockOf(log.doc, doc.clientID);
    const isExpected = isOwnTyping || logged === this.logged;
    this.logged = logged;
    const tookSeed = this.forgetLoggedSeeds(log);
    if (update && isOwnTyping) return !tookSeed;
    // Yjs would change the ID too, but print a warning.
    if (logged > clockOf(doc, doc.clientID)) doc.clientID = uint32();
    // A few bytes of a commit can bring a whole file back, and a line end may be saved as two.
    this.slack = commit || !update ? 0 : this.slack - 2 * update.update.length;
    try {
      if (update) Y.applyUpdateV2(doc, update.update, FROM_LOG, updateDecoder(update.omitted));
      else Y.applyUpdateV2(doc, log.state(), FROM_LOG);
    } catch {
      return false;
    }
    return isExpected && !!update && !tookSeed;
  }

  differsFrom(log: Log): boolean {
    const unlogged = new Set([...this.seeds.values()].map(({ client }) => client));
    const isLevel = (client: number): boolean =>
      unlogged.has(client) || clockOf(this.doc, client) === clockOf(log.doc, client);
    return (
      ![...clientsOf(log.doc), ...clientsOf(this.doc)].every(isLevel) ||
      this.project.view().revision !== log.project.view().revision
    );
  }

  private forgetLoggedSeeds(log: Log): boolean {
    const { size } = this.seeds;
    for (const [text, { client }] of this.seeds) if (clockOf(log.doc, client) > 0) this.seeds.delete(text);
    return this.seeds.size < size;
  }
}
