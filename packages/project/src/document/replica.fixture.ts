import { CrabrixError, DEFAULT_LIMITS, type Limits } from '@crabrix/protocol';
import * as Y from 'yjs';
import { type Change, draftChanges, draftProject } from '../drafts/changes.ts';
import type { Draft } from '../drafts/draft.ts';
import { draftOperations, type Operation } from '../drafts/operations.ts';
import { Project } from './project.ts';
import { findFile, type ProjectView } from './view.ts';

const SMALL = {
  ...DEFAULT_LIMITS,
  maxFiles: 16,
  maxFileBytes: 65_536,
  maxProjectBytes: 131_072,
  maxOperations: 32,
  maxRecoveryFiles: 32,
  maxRecoveryBytes: 262_144,
};

let commits = 0;

/** One participant's document, for tests. */
export class Replica extends Project {
  readonly limits: Limits;

  constructor(limits: Partial<Limits> = {}) {
    super(new Y.Doc(), { ...SMALL, ...limits });
    this.limits = { ...SMALL, ...limits };
  }

  static of(files: Record<string, string>, limits?: Partial<Limits>): Replica {
    const replica = new Replica(limits);
    replica.commit(draftProject({ name: 'demo', files }, replica.limits));
    return replica;
  }

  get texts(): Record<string, string> {
    return Object.fromEntries(this.view().files.map(({ path, text }) => [path, text]));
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

  operate(operations: Operation[], base?: ProjectView): Draft {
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
    return new Replica(this.limits).pull(this);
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
