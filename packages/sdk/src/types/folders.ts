/** What `create` and `connect` take to keep a folder and the room in step. */
export interface FolderOptions {
  /** Kept in step with the room, both ways, until this client leaves. */
  folder?: string;
  /** Lets every change in the room reach the folder unasked, also one that tools run by themselves. */
  acceptAll?: boolean;
  /** Patterns as in a .gitignore, for more to leave out. */
  exclude?: string[];
  /** Shares only Rust files and manifests. */
  sourceOnly?: boolean;
  /** Lets `create` take a folder that has no Rust yet, also an empty one. */
  newProject?: boolean;
}

/** A path, and why it is left out or held. */
export interface PathReason {
  path: string;
  /** A clause. */
  reason: string;
}

export interface FolderStatus {
  /** Its real path. */
  path: string;
  /** Changes in the room that reach the folder only once its owner accepts them. At most 100 are listed. */
  held: PathReason[];
  /** How many are held, when there are more than are listed. */
  heldCount?: number;
  /** Files that hold both versions of some lines, between conflict markers. */
  conflicts: string[];
  /** Where the overwritten and deleted files are kept, once there are any. */
  originals?: string;
  /** Why nothing is being kept in step at the moment. */
  interruption?: string;
}

/** A change in the room that reaches the folder only once its owner accepts it. */
export interface HeldFile extends PathReason {
  /** All that accepting would do, as a unified diff. It is other people's text. */
  diff: string;
  /** Stands for exactly these bytes. */
  hash: string;
}

export interface HeldAnswer {
  /** False when the question no longer stands, as when the file has changed again, or it could not be carried out. */
  done: boolean;
}

/** Something that happened between the folder and the room. */
export interface FolderEvent {
  /** `stale`, `revert` and `rewrite` are saves that `rereadSave` takes the other way. After `stopped`, nothing is synced. */
  kind:
    | 'sent'
    | 'received'
    | 'conflict'
    | 'stale'
    | 'revert'
    | 'rewrite'
    | 'kept'
    | 'replaced'
    | 'skipped'
    | 'paused'
    | 'resumed'
    | 'stopped';
  /** One line for the folder's owner. */
  message: string;
  paths: string[];
}
