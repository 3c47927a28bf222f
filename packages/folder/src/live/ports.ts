import type { Content, Draft, ProjectView } from '@crabrix/project';
import type { Limits } from '@crabrix/protocol';
import type { CommitRequest, Receipt } from '@crabrix/room';
import type { Incoming } from '../reconcile/incoming.ts';
import type { Outgoing } from '../reconcile/outgoing.ts';
import type { Base, Seen } from '../reconcile/state.ts';

/** What the synchronizer needs of a folder. */
export interface Disk {
  /** Looks at these paths, and at any others that it knows to have changed. */
  look(paths: Iterable<string>): Promise<Map<string, Seen>>;
  /** False, with nothing written, when the disk no longer holds what the change starts from. */
  apply(change: Incoming): boolean;
}

/** What it needs of a room. */
export interface Remote {
  readonly limits: Limits;
  view(): ProjectView;
  load(contents: Iterable<Content>): Promise<unknown>;
  commit(
    request: Pick<CommitRequest, 'merge' | 'draft' | 'once' | 'onSend'>,
  ): Promise<{ after: ProjectView; draft: Draft | undefined }>;
  hasLanded(receipt: Receipt): boolean;
}

/** A commit that has been sent, and whose files still have their old bases. */
export interface Unconfirmed {
  receipt: Receipt;
  changes: Omit<Outgoing, 'operations'>[];
}

/** What has to outlast a crash. */
export interface Memory {
  readonly bases: ReadonlyMap<string, Base>;
  setBase(path: string, base: Base | undefined): void;
  readonly intents: ReadonlyMap<string, Base>;
  /** Notes what is about to be written, so that after a crash it is not taken for a save. Setting the base ends it. */
  intend(path: string, base: Base | undefined): void;
  readonly departed: ReadonlyMap<string, Base>;
  /** Drops a path's base, and remembers it until the path has another. */
  depart(path: string): void;
  /** Paths that differed on joining: `waiting` for the owner's choice, or `local` to the folder for good. */
  readonly marks: ReadonlyMap<string, 'waiting' | 'local'>;
  setMarks(paths: Iterable<string>, mark: 'waiting' | 'local' | undefined): void;
  readonly unconfirmed: Unconfirmed | undefined;
  /** Notes what is about to be sent, so that after a crash it is not merged again. */
  setUnconfirmed(commit: Unconfirmed | undefined): void;
  /** Where the originals are, once there are any. */
  readonly originals: string | undefined;
  /** Called before a file is overwritten or deleted. */
  keepOriginal(path: string, data: Uint8Array): void;
}
