import { CrabrixError, MAX_TIME } from '@crabrix/protocol';
import type * as Y from 'yjs';
import { clip, MAX_MESSAGE_LENGTH, readName } from '../text/text.ts';
import { keyCount } from '../yjs/structs.ts';
import type { UpdateWriter } from '../yjs/update-writer.ts';
import { digest } from './hash.ts';

export interface Author {
  id: string;
  name: string;
}

export interface Message {
  id: string;
  author: Author;
  text: string;
  /** Milliseconds since 1970, by the author's word. */
  at: number;
  kind: 'message' | 'commit';
}

export interface CommitRecord {
  operationId: string;
  /** Empty unless the caller chose the ID, and so may repeat it. */
  hash: string;
  author: Author;
  at: number;
  message?: string;
}

/** None is ever forgotten, since a repeat of it would then land again. */
export const MAX_OPERATION_IDS = 50_000;
export const KEPT_MESSAGES = 100;
const KEY_DIGITS = 16;

/** Operation IDs and recent messages. Messages are newest first, so that no walk has to cross deleted entries. */
export class Journal {
  readonly messageList: Y.Array<unknown>;
  readonly #operations: Y.Map<unknown>;
  /** Where rooms that 0.1.0 made have their operation IDs. */
  readonly commitList: Y.Array<unknown>;
  readonly #marks: Y.Map<unknown>;

  constructor(doc: Y.Doc) {
    this.messageList = doc.getArray('messages');
    this.#operations = doc.getMap('operations');
    this.commitList = doc.getArray('commits');
    this.#marks = doc.getMap('marks');
  }

  /** 0.1.0 listed every commit, beginning with the one that made the room. */
  get isFromFirstRelease(): boolean {
    return this.commitList.length > 0;
  }

  commitHash(operationId: string): string | undefined {
    const key = digest(operationId, KEY_DIGITS);
    const hash = this.#operations.get(key);
    const matches = (entry: unknown): entry is string => typeof entry === 'string' && entry.startsWith(key);
    return typeof hash === 'string' ? hash : this.commitList.slice().find(matches)?.slice(KEY_DIGITS);
  }

  /** Oldest first. */
  messages(): Message[] {
    return this.messageList.slice(0, KEPT_MESSAGES).flatMap(readMessage).reverse();
  }

  /** Last in a commit. */
  append(writer: UpdateWriter, { operationId, hash, author, at, message }: CommitRecord, kind: Message['kind']): void {
    const key = digest(operationId, KEY_DIGITS);
    if (hash && keyCount(this.#operations) >= MAX_OPERATION_IDS) {
      throw new CrabrixError('ROOM_BUDGET_EXCEEDED', `A room can check ${MAX_OPERATION_IDS} operation IDs, no more.`);
    }
    if (hash) writer.set(this.#operations, key, hash);
    if (message) {
      writer.unshift(this.messageList, [key, author.id, author.name, message, at, kind]);
      // Finding the end takes a walk, so old entries go in batches.
      if (this.messageList.length >= KEPT_MESSAGES * 1.125) writer.truncate(this.messageList, KEPT_MESSAGES - 1);
    }
    // That a commit has landed shows by its client's clock, which deleting alone does not move.
    if (writer.isDeletionOnly) writer.set(this.#marks, 'deletion', true);
  }
}

function readMessage(entry: unknown): Message[] {
  if (!Array.isArray(entry)) return [];
  const [id, authorId, name, text, at, kind]: unknown[] = entry;
  if (typeof id !== 'string' || typeof text !== 'string') return [];
  return [
    {
      id: readName(id, ''),
      author: { id: readName(authorId, ''), name: readName(name, 'Someone') },
      text: clip(text, MAX_MESSAGE_LENGTH).toWellFormed(),
      at: typeof at === 'number' && at >= 0 && at <= MAX_TIME ? at : 0,
      kind: kind === 'commit' ? 'commit' : 'message',
    },
  ];
}
