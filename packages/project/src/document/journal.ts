import { MAX_TIME } from '@crabrix/protocol';
import type * as Y from 'yjs';
import { clip, MAX_MESSAGE_LENGTH, readName } from '../text/text.ts';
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
  hash: string;
  author: Author;
  at: number;
  message?: string;
}

export const KEPT_COMMITS = 512;
export const KEPT_MESSAGES = 100;
const KEY_DIGITS = 16;

/** The recent commits and messages. Both lists are newest first, so that no walk has to cross deleted entries. */
export class Journal {
  readonly commitList: Y.Array<unknown>;
  readonly messageList: Y.Array<unknown>;

  constructor(doc: Y.Doc) {
    this.commitList = doc.getArray('commits');
    this.messageList = doc.getArray('messages');
  }

  commitHash(operationId: string): string | undefined {
    const key = digest(operationId, KEY_DIGITS);
    const matches = (entry: unknown): entry is string => typeof entry === 'string' && entry.startsWith(key);
    return this.commitList.slice().find(matches)?.slice(KEY_DIGITS);
  }

  /** Oldest first. */
  messages(): Message[] {
    return this.messageList.slice(0, KEPT_MESSAGES).flatMap(readMessage).reverse();
  }

  append({ operationId, hash, author, at, message }: CommitRecord, kind: Message['kind']): void {
    const key = digest(operationId, KEY_DIGITS);
    prepend(this.commitList, key + hash, KEPT_COMMITS);
    if (message) prepend(this.messageList, [key, author.id, author.name, message, at, kind], KEPT_MESSAGES);
  }
}

function prepend(list: Y.Array<unknown>, entry: unknown, keep: number): void {
  list.unshift([entry]);
  // Finding the end takes a walk, so old entries go in batches.
  if (list.length > keep * 1.125) list.delete(keep, list.length - keep);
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
