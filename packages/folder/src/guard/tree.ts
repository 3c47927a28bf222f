import { SortedPaths, SourceIndex } from '@crabrix/project/cargo';
import { mayImport, reasonOfName } from './kinds.ts';
import type { Memo, Question } from './memo.ts';

export class Listing extends SourceIndex {
  /** The paths that tools may find by their names. */
  readonly named = new SortedPaths();

  override set(path: string, isThere: boolean): void {
    super.set(path, isThere);
    if (reasonOfName(path) || mayImport(path)) this.named.set(path, isThere);
  }
}

/** The files of a disk or of a room. The questions are those of its memo, whose round ends when the listing changes. */
export interface Tree {
  readonly memo: Memo;
  readonly listing: Listing;
  /** Whether anything is there, listed or not. */
  readonly has: Question<boolean>;
  /** For a path that is there. It differs whenever the file does, and is undefined if there is nothing to read. */
  readonly stamp: Question<unknown>;
  /** Where a path leads through symbolic links. It may be absolute, or start at `~/`. */
  readonly real: Question<string>;
  /** Only ever asked after `stamp`. Empty when it is no text file. */
  read(path: string): string;
  /** Whether a manifest that is broken for the moment may be a macro's. */
  readonly distrustsBroken: boolean;
}
