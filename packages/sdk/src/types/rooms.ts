import type { Change, Draft, Edition, FileInput, Operation, ProjectView } from '@crabrix/project';
import type { CrabrixError, Mode, Reach } from '@crabrix/protocol';
import type { FolderEvent, FolderOptions, FolderStatus, HeldFile, PathReason } from './folders.ts';
import type { RunApproval } from './jobs.ts';

export interface CrabrixOptions {
  /** What others see you as. */
  name?: string;
  /** Where `create` makes rooms. Falls back to `CRABRIX_RELAY`, then to the local relay. */
  relay?: string;
  /** For a relay that asks for one. Falls back to `CRABRIX_CREATE_TOKEN`. */
  createToken?: string;
  /** `create` opens a tunnel to a relay on this machine, and gives links that work anywhere. */
  public?: boolean;
  /** Implies `public`. A command that forwards to `{port}` and prints its https address. The default is cloudflared. */
  tunnel?: string;
  /** False for a short stay, which then fetches only the files that it reads. Otherwise an editor fetches them all. */
  prefetch?: boolean;
  /** Standing approval to run the room's code on this machine, as the target `'self'`. */
  allowRun?: boolean;
  /** Without `allowRun`: asks a person whether to grant `'self'`, for up to ten minutes. */
  approveRun?(request: RunApproval): boolean | Promise<boolean>;
  /** For `'self'`. Falls back to `CRABRIX_ENGINE`, then to native where its sandbox works, else wasm. */
  engine?: 'wasm' | 'native';
  /** False runs Cargo unconfined, with all of this user's rights. For machines that have no sandbox. */
  sandbox?: boolean;
  /** Lets a project fetch dependencies from public Git repositories. */
  allowGit?: boolean;
}

export interface Abortable {
  /** Ends a wait. A change that was already sent still lands or not, as a whole. */
  signal?: AbortSignal;
}

export interface CallOptions extends Abortable {
  /** Keeps the result under 24,000 characters of JSON in a room of over 16 files or 128 KiB, as the tools do. */
  brief?: boolean;
}

export interface CreateOptions extends CallOptions, FolderOptions {
  /** Needed without `folder`. With it, the default is the package's name, else the folder's. */
  name?: string;
  /** Path to text, or to bytes that go in as they are. */
  files?: Record<string, FileInput>;
  /** The default is `main.rs`, else `src/main.rs`. */
  entryFile?: string;
  /** How long the room lasts. The default is an hour, and it cannot be extended. */
  lifetimeMinutes?: number;
  edition?: Edition;
  format?: 2;
  /** What others in this room see you as. */
  participantName?: string;
}

export interface ConnectOptions extends CallOptions, FolderOptions {
  /** From `create`: gives a restarted creator its rights back. */
  creatorKey?: string;
  /** Takes a viewer's seat, even with an edit link. */
  readOnly?: boolean;
  participantName?: string;
}

export interface StatusOptions extends CallOptions {
  /** The `cursor` of an earlier status. Only what others did after it is listed. */
  since?: string;
  /** How long to wait for someone else to do something, at most 25,000. */
  waitMs?: number;
  /** Adds what changed in the source since the cursor. */
  includeDiff?: boolean;
  /** Lists only the files that match, such as `src/**` or `*.toml`. */
  glob?: string;
}

export interface SnapshotOptions extends CallOptions {
  includeRecoveryText?: boolean;
  /** Gives only the files that match. */
  glob?: string;
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface SearchOptions extends Abortable {
  /** Takes the pattern as a JavaScript regular expression, in which `^` and `$` match at each line. */
  regex?: boolean;
  caseSensitive?: boolean;
  /** Searches only the files that match. */
  glob?: string;
  /** Lines to give on either side of a match, at most 10. */
  context?: number;
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface SearchMatch {
  path: string;
  /** From 1. */
  line: number;
  /** The line, or of a long one the part around the match. */
  text: string;
  /** With `context`: the lines before it. */
  before?: string[];
  /** With `context`: the lines after it. */
  after?: string[];
}

export interface Freshness {
  /** The relay is away or did not answer within a second, so others may have saved changes that this lacks. */
  stale?: true;
}

export interface SearchResult extends Freshness {
  revision: string;
  /** At most 100 lines, in the order of paths. */
  matches: SearchMatch[];
  /** Null once every file has been searched. */
  nextCursor: string | null;
}

export interface FileRow {
  id: string;
  path: string;
  bytes: number;
  /** The file lost its path to another that claimed it at the same time. */
  conflict: boolean;
  /** Not UTF-8 text: it is carried, and cannot be read or edited. */
  binary: boolean;
  executable: boolean;
}

/** A folder whose files a brief listing leaves out. */
export interface FolderRow {
  /** Ends in a slash. */
  path: string;
  files: number;
  bytes: number;
}

/** What a whole listing would hold. */
export interface ListingTotals {
  files: number;
  bytes: number;
  recovery: number;
}

export interface RecoveryRow extends FileRow {
  /** It has no usable path. */
  orphan: boolean;
  /** Only with `includeRecoveryText`. */
  text?: string;
}

export interface Listing {
  files: FileRow[];
  recovery: RecoveryRow[];
  /** Why the project cannot run, if it cannot. */
  blocked: ProjectView['blocked'];
  /** Only when a brief listing is not whole. */
  folders?: FolderRow[];
  /** Only when a brief listing is not whole. */
  totals?: ListingTotals;
}

/** `by` is a participant's name, which is a label and not an identity. `at` is an ISO time. */
export type RoomEvent = { by: string; at: string } & (
  | { kind: 'edit'; paths: string[]; morePaths?: number }
  | { kind: 'message'; text: string }
  /** From a viewer. */
  | { kind: 'question'; text: string }
  | { kind: 'join' | 'leave' }
  | { kind: 'run'; outcome: string; diagnostics: number; preview: string }
);

export interface ParticipantRow {
  id: string;
  name: string;
  mode: Mode;
  self: boolean;
  /** For a `crabrix agent`, by its own word: its model, and who is sent the source. */
  model?: string;
  provider?: string;
  /** What that agent is doing now. */
  doing?: string;
  /** The first few of the room's changes that have yet to be accepted into this participant's folder. */
  held?: PathReason[];
}

export interface SelectionRow {
  name: string;
  path: string;
  anchor: number;
  head: number;
}

export interface Status extends Listing {
  /** Names the project's content, and is the same on every client. */
  revision: string;
  /** False while reconnecting, or when the relay did not answer within a second: the rest is then the last state known. */
  connected: boolean;
  mode: Mode;
  format: 2;
  name: string;
  entryFile: string | null;
  edition: Edition;
  /** An ISO time. */
  expiresAt: string;
  /** Whether you have the creator's rights. */
  canEndRoom: boolean;
  /** Whether the creator keeps anyone new out. */
  locked: boolean;
  participants: ParticipantRow[];
  selections: SelectionRow[];
  events: RoomEvent[];
  /** Set when `since` was too old or from another connection, so that some events may be missing or repeated. */
  eventsIncomplete?: true;
  /** A brief status holds only the first events since the cursor. Its own cursor gives the next. */
  moreEvents?: true;
  /** Participants that a brief status leaves out. */
  moreParticipants?: number;
  /** A brief status with `since` lists only the files that its events name. */
  changesOnly?: true;
  /** With a live folder. */
  folder?: FolderStatus;
  /** The next call's `since`. */
  cursor: string;
  /** Only with `includeDiff`. */
  diff?: string;
}

export interface Handoff {
  link: string;
  mode: Mode;
  expiresAt: string;
  reach: Reach;
  /** What to do about a link that works on this machine only, or whose tunnel is down. */
  reachNote?: string;
}

export interface Created extends Status, Handoff {
  /** In no link. Keep it to end the room or make view links after a restart. */
  creatorKey: string;
  /** With this user's first public room: whom a tunnel is trusted with. Show it to the person. */
  notice?: string;
  /** With `folder`: what was left out. A brief result has only the first few. */
  skipped?: PathReason[];
  /** With `folder`: what the person should know about what was shared. */
  warnings?: string[];
  /** Paths whose line ends or byte order mark were normalised. */
  normalized: string[];
}

export interface Snapshot extends Listing, Freshness {
  revision: string;
  format: 2;
  document: { name: string; entryFile: string | null; edition: Edition; files: Record<string, string> };
  /** A brief snapshot has more pages. */
  nextCursor?: string;
  /** Text files of this page that are too large for it. Read them one by one. */
  tooLarge?: string[];
  /** The room is gone, and this is its last state. */
  ended?: true;
}

export interface LineRange {
  /** From 1. */
  startLine?: number;
  lineCount?: number;
}

export interface ReadOptions extends LineRange, CallOptions {
  /** Starts each line with its number and a tab. */
  numbered?: boolean;
}

export interface FileText extends Freshness {
  revision: string;
  id: string;
  path: string;
  totalLines: number;
  startLine: number;
  lineCount: number;
  /** A brief read stopped before this line. */
  nextLine?: number;
  /** A brief read's one line was too long, and its end is left out. */
  lineCut?: true;
  text: string;
}

export interface ApplyOptions extends CallOptions {
  /** The revision of your last read or edit. Needed unless `message` is all there is. */
  expectedRevision?: string;
  changes?: Change[];
  /** Keeps what others changed since `expectedRevision`, unless it overlaps. */
  merge?: boolean;
  /** A summary that everyone sees. */
  message?: string;
  /** Chooses the file that is compiled. */
  entryFile?: string;
  /** Renames the room. */
  name?: string;
  edition?: Edition;
}

export interface Applied {
  revision: string;
  changed: boolean;
  files: Draft['files'];
  /** Changed files that a brief result leaves out. */
  moreFiles?: number;
  /** Paths whose line ends or byte order mark were normalised. */
  normalized: string[];
  /** After a merge or a message: what others had changed since `expectedRevision`, or else your last result. */
  diff?: string;
}

export interface Plan extends Omit<Applied, 'diff'>, Freshness {
  planHash: string;
  /** The project as it would be. A brief plan lists only the files that it changes. */
  after: Draft['after'];
}

export interface ApplyOperationsOptions extends CallOptions {
  operations: Operation[];
  expectedRevision: string;
  planHash: string;
  /** Any text of your own. A retry with the same one is applied at most once. */
  operationId: string;
  merge?: boolean;
  message?: string;
}

export interface OperationsApplied extends Applied {
  alreadyApplied: boolean;
}

export interface Selected extends SelectionRow {
  revision: string;
}

export interface Locked {
  /** Whether anyone new is kept out now. */
  locked: boolean;
}

export interface Asked {
  /** The relay has passed the question on. */
  asked: true;
}

export interface CrabrixEvents {
  change: { revision: string };
  presence: Pick<Status, 'participants' | 'selections'>;
  /** From others. */
  message: { by: string; at: string; text: string };
  /** Content on its way to or from the relay, in bytes. */
  progress: { direction: 'up' | 'down'; done: number; total: number };
  /** From a viewer other than oneself. */
  question: { by: string; at: string; text: string };
  /** The room was locked or unlocked. */
  lock: Locked;
  connection: { connected: boolean; error?: CrabrixError };
  /** A public room's tunnel was lost, or is back. If it has `moved`, visitors need the new links. */
  tunnel: { up: boolean; moved: boolean; link: string; viewLink?: string; error?: CrabrixError };
  /** Something happened between a live folder and the room. */
  folder: FolderEvent;
  /** The changes that wait for the folder's owner, whenever they differ. */
  held: { held: HeldFile[] };
  /** The room expired, was ended, or cannot be reached any more. */
  ended: { error: CrabrixError };
}
