import { type Dirent, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { isManifest } from '@crabrix/project/cargo';
import { isCargoConfig, isVersionControl } from '@crabrix/project/folder';
import { isHidden, mayImport } from '../../guard/kinds.ts';
import { lineage, pathFrom, stampOf, statThrough } from '../../read/files.ts';
import { destinationOf } from './destinations.ts';

/** What agents and Cargo read in the home folder, and in each folder above the one that they start in. */
const OUTER_FILES = [
  ...['AGENTS.md', 'AGENTS.override.md', 'CLAUDE.md', 'CLAUDE.local.md', 'GEMINI.md'],
  ...['.claude/CLAUDE.md', '.codex/AGENTS.md', '.gemini/GEMINI.md', '.cargo/config', '.cargo/config.toml'],
];
const OUTER_FOLDERS = ['.claude/agents', '.claude/commands', '.claude/rules', '.claude/skills', '.cursor/rules'];
/** A folder with one of these in it was filled by a tool. */
const GENERATED = ['CACHEDIR.TAG', '.rustc_info.json', '.cargo-checksum.json', 'pyvenv.cfg'];
/** An ignored folder can be of any size. Tools keep their settings near the top, which is listed first. */
const MAX_FOLDERS = 2000;

interface Listing {
  stamp: unknown;
  files: string[];
  folders: string[];
  hasLinks: boolean;
}

function entriesAt(location: string): Dirent[] {
  try {
    return readdirSync(location, { withFileTypes: true });
  } catch {
    // It is a file, or one's tools cannot read it either.
    return [];
  }
}

function list(top: string, folder: string, stamp: unknown): Listing {
  const entries = entriesAt(resolve(top, folder));
  const has = (name: string): boolean => entries.some((entry) => entry.name === name);
  const isOtherCheckout = has('.git') && has('Cargo.toml');
  const listing: Listing = { stamp, files: [], folders: [], hasLinks: false };
  for (const entry of GENERATED.some(has) ? [] : entries) {
    const [path, isLink] = [`${folder}/${entry.name}`, entry.isSymbolicLink()];
    if (!isOtherCheckout && (entry.isDirectory() || (isLink && isHidden(path)))) listing.folders.push(path);
    listing.hasLinks ||= isLink && isHidden(path);
    const matters = isLink || path.endsWith('.rs') || isManifest(path) || isCargoConfig(path) || mayImport(path);
    if (matters && !entry.isDirectory()) listing.files.push(path);
  }
  return listing;
}

/** The files that the room never sees, and that can still make a tool run one of the room's. */
export class Unshared {
  /** From `top`. Each refresh makes a new set. */
  paths: ReadonlySet<string> = new Set();
  /** Whether the search met a symbolic link, through which a change among the shared files can change `paths`. */
  hasLinks = false;
  private refreshes = 0;
  private listings = new Map<string, Listing>();
  private readonly outer: string[];

  constructor(private readonly top: string) {
    this.outer = [...new Set([...lineage(top).slice(1), homedir()])];
  }

  /** How many system calls a refresh takes. */
  get size(): number {
    return this.listings.size + this.outer.length * (OUTER_FILES.length + OUTER_FOLDERS.length);
  }

  /** A step for each folder. `leftOut` are those below `top` that sharing does not enter. */
  *refresh(leftOut: readonly string[]): Generator<undefined> {
    const { top } = this;
    const refresh = ++this.refreshes;
    const outside = (names: string[]): string[] =>
      this.outer.flatMap((folder) => names.map((name) => pathFrom(top, join(folder, name))));
    const paths = outside(OUTER_FILES).filter((path) => statThrough(resolve(top, path)));
    const listings = new Map<string, Listing>();
    const queue = [...outside(OUTER_FOLDERS), ...leftOut];
    const starts = queue.length;
    let hasLinks = false;
    for (const [index, folder] of queue.entries()) {
      yield;
      // A later refresh has overtaken this one.
      if (refresh !== this.refreshes) return;
      if (listings.size >= MAX_FOLDERS) break;
      const name = folder.slice(folder.lastIndexOf('/') + 1);
      if (isVersionControl(name) || name === 'node_modules') continue;
      const location = resolve(top, folder);
      hasLinks ||= index < starts && destinationOf(location) !== location;
      const stamp = stampOf(location);
      if (!stamp) continue;
      const known = this.listings.get(folder);
      const listing = known?.stamp === stamp ? known : list(top, folder, stamp);
      listings.set(folder, listing);
      hasLinks ||= listing.hasLinks;
      for (const path of listing.files) paths.push(path);
      for (const inner of listing.folders) queue.push(inner);
    }
    this.listings = listings;
    this.hasLinks = hasLinks;
    this.paths = new Set(paths);
  }
}
