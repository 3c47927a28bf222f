import { foldPath, normalizePath, quote, splitPath } from '../paths/path.ts';
import { activeSetting, isCargoConfig, isToolchainFile } from './cargo-config.ts';

/** The part of a room's file that saving looks at. */
interface Saveable {
  readonly path: string;
  readonly hash: string;
  readonly original?: { path: string; content: { hash: string } };
  data(): Uint8Array;
}

export interface SavePlan<File> {
  files: { path: string; file: File }[];
  /** For the person: what was saved under another name, and why. */
  notes: string[];
}

const SET_ASIDE = '.from-room';

/** Whether Git takes a folder with these names for a repository, whose configuration can name commands. */
export function isGitDirectory(names: Iterable<string>): boolean {
  const folded = new Set([...names].map(foldPath));
  return folded.has('head') && (folded.has('commondir') || (folded.has('objects') && folded.has('refs')));
}

/** Where each loaded file goes on disk. Everything is saved, but not under a name that makes Git or Cargo run it. */
export function planSave<File extends Saveable>(files: readonly File[]): SavePlan<File> {
  const namesIn = new Map<string, Set<string>>();
  for (const { path } of files) {
    let folder = '';
    for (const name of foldPath(normalizePath(path)).split('/')) {
      namesIn.set(folder, (namesIn.get(folder) ?? new Set<string>()).add(name));
      folder += `${name}/`;
    }
  }
  const notes: string[] = [];
  const setAside = (path: string, why: string): string => {
    const beside = namesIn.get(splitPath(foldPath(path)).folder);
    let other = path + SET_ASIDE;
    while (beside?.has(splitPath(foldPath(other)).name)) other += '_';
    notes.push(`${quote(path)} is saved as ${quote(other)}: ${why}.`);
    return other;
  };
  const place = (file: File): string => {
    const { path, original } = file;
    const { folder, name } = splitPath(foldPath(path));
    if (name === 'head' && isGitDirectory(namesIn.get(folder) ?? [])) {
      return setAside(path, 'it would make its folder a Git repository, which can run commands');
    }
    const setting =
      (isCargoConfig(path) || isToolchainFile(path)) && activeSetting(new TextDecoder().decode(file.data()));
    if (!setting) return path;
    const risk = `has ${quote(setting)}, through which any cargo command may run a program`;
    if (original?.path !== path || original.content.hash !== file.hash) {
      return setAside(path, `it was written in the room and ${risk}. Read it before you rename it`);
    }
    notes.push(`${quote(path)} is as the room's creator shared it. It ${risk}.`);
    return path;
  };
  return { files: files.map((file) => ({ path: place(file), file })), notes };
}
