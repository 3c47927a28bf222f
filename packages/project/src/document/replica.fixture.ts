import { CrabrixError, DEFAULT_LIMITS, type Limits } from '@crabrix/protocol';
import * as Y from 'yjs';
import type { BlobCache } from '../content/blob-cache.ts';
import { type Change, draftChanges, draftProject, type FileInput } from '../drafts/changes.ts';
import type { Draft } from '../drafts/draft.ts';
import { type ByteOperation, draftOperations, type Operation } from '../drafts/operations.ts';
import { Project } from './project.ts';
import { findFile, type ProjectView } from './view.ts';

let commits = 0;

/** One participant's document, for tests. */
export class Replica extends Project {
  readonly limits: Limits;

  /** Replicas that share `blobs` stand for clients that have fetched them all. */
  constructor(limits: Partial<Limits> = {}, blobs?: BlobCache) {
    super(new Y.Doc(), { ...DEFAULT_LIMITS, ...limits }, blobs);
    this.limits = { ...DEFAULT_LIMITS, ...limits };
  }

  static of(files: Record<string, FileInput>, limits?: Partial<Limits>): Replica {
    const replica = new Replica(limits);
    replica.commit(draftProject({ name: 'demo', files }, replica.limits));
    return replica;
  }

  get texts(): Record<string, string> {
    return Object.fromEntries(this.view().files.map(({ path, text }) => [path, text]));
  }

  /** Seeds the file, as opening it in an editor does. */
  override text(id: string): Y.Text | undefined {
    const seed = this.seed(id);
    if (seed) Y.applyUpdate(this.doc, seed.update);
    return super.text(id);
  }

  id(path: string): string {
    return findFile(this.view(), { path }).id;
  }

  commit(draft: Draft, message?: string, operationId = `operation-${commits++}`): Draft {
    this.write(draft, { operationId, hash: 'hash', author: { id: 'a', name: 'Agent' }, at: 1, message });
    return draft;
  }

  change(changes: Change[], base?: ProjectView): Draft {
    return this.commit(draftChanges(this.view(), { changes }, { limits: this.limits, base }));
  }

  operate(operations: (Operation | ByteOperation)[], base?: ProjectView): Draft {
    return this.commit(draftOperations(this.view(), operations, { limits: this.limits, base }));
  }

  /** Types `text` just after the first `anchor`. */
  type(path: string, anchor: string, text: string): void {
    const file = findFile(this.view(), { path });
    this.text(file.id)?.insert(file.text.indexOf(anchor) + anchor.length, text);
  }

  pull(other: Replica): this {
    Y.applyUpdate(this.doc, Y.encodeStateAsUpdate(other.doc, Y.encodeStateVector(this.doc)));
    return this;
  }

  sync(other: Replica): void {
    other.pull(this.pull(other));
  }

  fork(): Replica {
    return new Replica(this.limits, this.blobs).pull(this);
  }
}

/** The error that `action` must throw. */
export function refusal(action: () => unknown): CrabrixError {
  try {
    action();
  } catch (error) {
    if (error instanceof CrabrixError) return error;
    throw error;
  }
  throw new Error('Nothing was refused.');
}

export function numberedLines(count: number, word = 'value'): string {
  return Array.from({ length: count }, (_, line) => `    let ${word}_${line} = compute(${line}, "${word}");\n`).join(
    '',
  );
}
