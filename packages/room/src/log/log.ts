import { type BlobCache, Project, type ProjectView } from '@crabrix/project';
import {
  applyChecked,
  clockOf,
  copyFrom,
  type DocumentUpdate,
  documentFrom,
  isOpenable,
  stateOf,
} from '@crabrix/project/yjs';
import type { Bytes, Limits, Position } from '@crabrix/protocol';
import type * as Y from 'yjs';

const MAX_TAIL_UPDATES = 4096;
/** Well above what a branch switch brings, which should not have to wait for the whole document to be encoded. */
const MAX_TAIL_BYTES = 32 * 1024 * 1024;

export type Applied = 'whole' | 'partly' | 'skipped';

/** The acknowledged document: a snapshot and the entries after it, and nothing else. */
export class Log implements Position {
  epoch: string;
  number: number;
  doc: Y.Doc;
  project: Project;
  /** With `base`, enough to undo an update that turns out bad half-way. */
  private tail: DocumentUpdate[] = [];
  private tailBytes = 0;

  /** Throws if Yjs cannot read `base`. */
  constructor(
    private base: Bytes,
    { epoch, number }: Position,
    private readonly limits: Limits,
    private readonly blobs?: BlobCache,
  ) {
    this.epoch = epoch;
    this.number = number;
    this.doc = documentFrom(base);
    this.project = new Project(this.doc, limits, blobs);
  }

  /** Applies the next entry. One that did not open still takes its number. */
  append(update: DocumentUpdate | undefined): Applied {
    this.number++;
    if (!update) return 'skipped';
    let whole: boolean;
    try {
      whole = applyChecked(this.doc, update);
    } catch {
      this.rebuild();
      return 'skipped';
    }
    this.tail.push(update);
    this.tailBytes += update.update.length + (update.omitted?.length ?? 0);
    if (this.tail.length > MAX_TAIL_UPDATES || this.tailBytes > MAX_TAIL_BYTES) this.state();
    return whole ? 'whole' : 'partly';
  }

  /** Whether the commit that took a Yjs client's clock this far has landed. */
  holds({ client, clock }: { client: number; clock: number }): boolean {
    return clockOf(this.doc, client) >= clock;
  }

  /** The whole document at this number, as a snapshot holds it. */
  state(): Bytes {
    if (this.tail.length > 0) [this.base, this.tail, this.tailBytes] = [stateOf(this.doc), [], 0];
    return this.base;
  }

  /** The state, unless it has grown past what a joiner would open. */
  snapshot(): Bytes | undefined {
    const state = this.state();
    return isOpenable(state, this.doc) ? state : undefined;
  }

  /** The project as it would be with one more update. It costs a copy of the document. */
  preview(update: DocumentUpdate): ProjectView {
    const doc = copyFrom(this.state());
    applyChecked(doc, update);
    return new Project(doc, this.limits, this.blobs).view();
  }

  private rebuild(): void {
    this.doc = copyFrom(this.base);
    for (const update of this.tail) applyChecked(this.doc, update);
    this.project = new Project(this.doc, this.limits, this.blobs);
    this.project.takeTouched();
    this.state();
  }
}
