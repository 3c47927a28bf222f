import { checkTyping, findFile, normalizeText, Project, utf8Length } from '@crabrix/project';
import { type Bytes, CrabrixError, type Limits, refusalError } from '@crabrix/protocol';
import * as Y from 'yjs';
import { documentFrom } from './documents.ts';
import { Typing } from './typing.ts';

/** The origin of every transaction that came from the log. Undo should leave those alone. */
export const FROM_LOG = Symbol('from the log');

const MAX_BYTES_PER_UNIT = 3;

/** The document that a person types in: the acknowledged one plus their own typing, saved or not. */
export class LiveDocument {
  readonly doc: Y.Doc;
  readonly project: Project;
  /** Bytes that can be typed anywhere without reaching a limit. It spares most keystrokes a look at the project. */
  private slack = 0;

  /** Without `publish` it is a viewer's. That is called at the first key since the last typing was encoded. */
  constructor(
    state: Bytes,
    private readonly limits: Limits,
    private readonly publish: ((encode: () => Bytes) => void) | undefined,
  ) {
    this.doc = documentFrom(state);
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

  follow(update: Bytes, commit: boolean): void {
    Y.applyUpdate(this.doc, update, FROM_LOG);
    // A few bytes of a commit can bring a whole file back.
    this.slack = commit ? 0 : this.slack - update.length;
  }

  merge(state: Bytes): void {
    Y.applyUpdateV2(this.doc, state, FROM_LOG);
    this.slack = 0;
  }
}
