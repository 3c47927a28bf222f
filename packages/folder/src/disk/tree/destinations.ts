import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Memo, Question } from '../../guard/memo.ts';
import { entryAt, stampOf } from '../../read/files.ts';

const MAX_LINKS = 40;

/** Where a location leads, also through a link to a file that the room has yet to create. */
export function destinationOf(location: string, links = 0): string {
  if (existsSync(location)) return realpathSync.native(location);
  if (dirname(location) === location) return location;
  const folder = destinationOf(dirname(location), links);
  const own = join(folder, basename(location));
  const isLink = links < MAX_LINKS && entryAt(own)?.isSymbolicLink();
  return isLink ? destinationOf(resolve(folder, readlinkSync(own)), links + 1) : own;
}

interface Destination {
  location: string;
  exists: boolean;
}

/** `destinationOf` for a memo. A round costs one system call for each folder, and more only for links and changed folders. */
export function destinationsIn(memo: Memo): Question<Destination> {
  const names = memo.fact(stampOf);
  const follow = memo.fact(destinationOf);
  const exists = memo.fact(existsSync);
  const destination: Question<Destination> = memo.derived((location) => {
    if (dirname(location) === location) return { location: follow(location), exists: true };
    const folder = destination(dirname(location));
    const own = join(folder.location, basename(location));
    const entry = folder.exists && names(folder.location) ? entryAt(own) : undefined;
    if (!entry) return { location: own, exists: false };
    return entry.isSymbolicLink()
      ? { location: follow(own), exists: exists(own) }
      : { location: destinationOf(own), exists: true };
  });
  return destination;
}
