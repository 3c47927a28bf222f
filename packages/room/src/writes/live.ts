import { checkTyping, findFile, normalizeText, Project, utf8Length } from '@crabrix/project';
import { copyFrom, Typing } from '@crabrix/project/yjs';
import { type Bytes, CrabrixError, type Limits, refusalError } from '@crabrix/protocol';
import { uint32 } from 'lib0/random';
import * as Y from 'yjs';
import type { Log } from '../log/log.ts';

/** The origin of every transaction that came from the log. Undo should leave those alone. */
export const FROM_LOG = Symbol('from the log');

const MAX_BYTES_PER_UNIT = 3;

/** The document that a person types in: the acknowledged one plus their own typing, saved or not. */
export class LiveDocument {
  readonly doc: Y.Doc;
  readonly project: Project;
  /** Bytes that can be typed anywhere without reaching a limit. It spares most keystrokes a look at the project. */
  private slack = 0;
  /** How much the log has from this document's client ID. */
  private logged = 0;

  /** Without `publish` it is a viewer's. That is called at the first key since the last typing was encoded. */
  constructor(
    state: Bytes,
    private readonly limits: Limits,
    private readonly publish: ((encode: () => Bytes) => void) | undefined,
  ) {
    this.doc = copyFrom(state);
    this.project = new Project(this.doc, limits);
    if (!publish) return;
    let typing: Typing | undefined;
    this.doc.on('afterTransaction', (transaction) => {
      if (transaction.origin === FROM_LOG) return;
      const { clientID } = this.doc;
      const units = (transaction.afterState.get(clientID) ?? 0) - (transaction.beforeState.get(clientID) ?? 0);
      this.slack -= units * MAX_BYTES_PER_UNIT;
      const stretch = typing ?? new Typing(this.doc);
      if (!stretch.note(transaction) || typing) return;
      typing = stretch;
      publish(() => {
        typing = undefined;
        return stretch.encode();
      });
    });
  }

  /** Throws if typing that grows a file by `byteDelta` may not enter the document. An editor calls it first. */
  check(fileId: string, byteDelta: number): void {
    if (!this.publish) throw refusalError('read-only');
    if (byteDelta <= Math.max(0, this.slack)) return;
    const view = this.project.view();
    checkTyping(view, fileId, byteDelta, this.limits);
    const sizes = view.files.map(({ bytes }) => bytes);
    const total = sizes.reduce((sum, bytes) => sum + bytes, 0);
    this.slack = Math.min(this.limits.maxFileBytes - Math.max(0, ...sizes), this.limits.maxProjectBytes - total);
  }

  /** One keystroke or paste, for a program that types. Offsets are UTF-16, and must not split a surrogate pair. */
  type(fileId: string, offset: number, deleteCount: number, typed: string): void {
    const shared = this.project.text(fileId);
    if (!shared || offset < 0 || deleteCount < 0 || offset + deleteCount > shared.length) {
      const { path } = findFile(this.project.view(), { id: fileId });
      throw new CrabrixError('INVALID_ARGUMENT', `That range is not inside ${path}.`);
    }
    const { text } = normalizeText(typed);
    // A deleted code unit frees at least one byte.
    this.check(fileId, utf8Length(text) - deleteCount);
    this.doc.transact(() => {
      shared.delete(offset, deleteCount);
      shared.insert(offset, text);
    });
  }

  /**
   * Takes in what the log just did: one update, or without one its whole state. Gives false when the two may no
   * longer agree, since typing under this document's client ID has come from elsewhere. Mostly that is an echo.
   */
  follow(
    log: Log,
    update: Bytes | undefined,
    { commit, isOwnTyping }: { commit: boolean; isOwnTyping: boolean },
  ): boolean {
    const { doc } = this;
    const logged = Y.getState(log.doc.store, doc.clientID);
    const isExpected = isOwnTyping || logged === this.logged;
    this.logged = logged;
    if (update && isOwnTyping) return true;
    // Yjs would change the ID too, but print a warning.
    if (logged > Y.getState(doc.store, doc.clientID)) doc.clientID = uint32();
    // A few bytes of a commit can bring a whole file back.
    this.slack = commit || !update ? 0 : this.slack - update.length;
    try {
      if (update) Y.applyUpdate(doc, update, FROM_LOG);
      else Y.applyUpdateV2(doc, log.state(), FROM_LOG);
    } catch {
      return false;
    }
    return isExpected && !!update;
  }

  differsFrom(log: Log): boolean {
    const { clients } = log.doc.store;
    const isLevel = (client: number): boolean =>
      Y.getState(this.doc.store, client) === Y.getState(log.doc.store, client);
    return (
      ![...clients.keys(), ...this.doc.store.clients.keys()].every(isLevel) ||
      this.project.view().revision !== log.project.view().revision
    );
  }
}
