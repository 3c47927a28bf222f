import { decoded, type FileView, fileAt, fileById, type ProjectView } from '@crabrix/project';
import type { Bytes } from '@crabrix/protocol';
import type { History } from './history.ts';

export interface Version {
  data: Bytes;
  executable: boolean;
}

/** What a file on disk last held that the room has too. The room's file is this and what others have done since. */
export interface Base extends Version {
  /** The room's file, wherever it has moved. */
  id: string;
  history: History;
  /** The room wrote these bytes, so they are nobody's original. */
  fromRoom: boolean;
  /** Others have written in it since Git last did, so there may be no other copy of their work. */
  othersWrote?: boolean;
  /** It came from the room with the owner's consent, so it counts as tracked. */
  admitted: boolean;
  /** When the white space was typed that the next write puts back. */
  typedAt?: number;
}

export interface DiskFile extends Version {
  state: 'file';
  byGit: boolean;
}

/** What a look at one path found. */
export type Seen =
  | DiskFile
  /** `barred` is why the room may not put a file there again. */
  | { state: 'absent'; barred?: string }
  /** Being written, or only just made or removed. */
  | { state: 'unsettled' }
  /** `expected` when the person has no need to hear of it, as for an ignored file. */
  | { state: 'unshared'; reason: string; expected: boolean };

/** The three sides, as far as they matter to the paths that were looked at. */
export interface Sides {
  bases: ReadonlyMap<string, Base>;
  /** The last base of each path that the room has emptied. An editor may still hold its text. */
  departed: ReadonlyMap<string, Base>;
  disk: ReadonlyMap<string, Seen>;
  room: ProjectView;
  now: number;
}

/** Each path's new base, or undefined for none. */
export type BaseChanges = [path: string, base: Base | undefined][];

export const sameBytes = (a: Uint8Array, b: Uint8Array): boolean => Buffer.compare(a, b) === 0;

export function sameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return a && b ? a.executable === b.executable && sameBytes(a.data, b.data) : a === b;
}

export function hasBytes(file: FileView, data: Bytes): boolean {
  return file.bytes === data.length && sameBytes(file.data(), data);
}

/** Ignores line ends and the byte order mark, which may differ from machine to machine. */
export function sameText(file: FileView, data: Bytes): boolean {
  // A blob has its bytes at hand, and an edited file its text.
  if (file.blob && hasBytes(file, data)) return true;
  const found = file.binary ? undefined : decoded(data);
  // What reads as a byte order mark may be the first character of the room's text.
  return !!found && (file.hasText(found.text) || (found.bom && hasBytes(file, data)));
}

export function isInStep(file: FileView, version: Version): boolean {
  return file.executable === version.executable && sameText(file, version.data);
}

/** The live file that a base stands for: its own, or else the one that has taken its path. */
export function fileOf(room: ProjectView, path: string, base: Base | undefined): FileView | undefined {
  const holder = fileAt(room, path);
  const own = !base || holder?.id === base.id ? holder : fileById(room, base.id);
  return own && !own.deleted ? own : holder;
}
