import { isManifest } from '../cargo/index.ts';
import { splitPath } from '../paths/path.ts';
import type { FolderEntry } from './entries.ts';

const VERSION_CONTROL = /^\.(git|hg|svn|jj|bzr|pijul)$/;
/** Vim's, Emacs's and JetBrains' backups and half-saved files, and Crabrix's own. */
const SCRATCH = /~$|^#.*#$|^\.#|^\..*\.sw[a-p]$|^4913$|___jb_(tmp|old|bak)___$|\.crabrix-tmp$/;
const HARMLESS_FOLDER = /^\.(cargo|config|github)$/;
const HARMLESS_FILE =
  /(^|\/)\.(git(ignore|attributes|keep|modules)|editorconfig|dockerignore|(rustfmt|clippy|taplo|typos)\.toml|cargo\/config(\.toml)?|config\/nextest\.toml|github\/([^./][^/]*\/)*[^./][^/]*)$/;

export function isSource(path: string): boolean {
  return path.endsWith('.rs') || isManifest(path);
}

export function isVersionControl(name: string): boolean {
  return VERSION_CONTROL.test(name);
}

/** Why a name is left out unless Git tracks it. */
export function untrackedReason(path: string, kind: 'file' | 'folder', askedGit: boolean): string | undefined {
  if (kind === 'file' && SCRATCH.test(splitPath(path).name)) return "it is an editor's backup";
  const names = (kind === 'file' ? path.replace(HARMLESS_FILE, '') : path).split('/');
  const isHidden = (name: string): boolean =>
    name.startsWith('.') && !(kind === 'folder' && HARMLESS_FOLDER.test(name));
  if (!names.some(isHidden)) return undefined;
  return askedGit ? 'it is hidden, and Git does not track it' : 'it is hidden';
}

const has = (entries: readonly FolderEntry[], ...names: string[]): boolean =>
  entries.some(({ name }) => names.includes(name));

/** Why a folder is a tool's output, judged by what is in it and beside it. So `src/target/mod.rs` is source. */
export function outputReason(name: string, inside: FolderEntry[], beside: FolderEntry[]): string | undefined {
  const isTarget =
    has(inside, '.rustc_info.json') ||
    (name === 'target' &&
      (has(inside, 'CACHEDIR.TAG') ||
        (has(beside, 'Cargo.toml') && (has(inside, 'debug', 'release') || !has(inside, 'mod.rs', 'Cargo.toml')))));
  if (isTarget) return "it is Cargo's build output";
  return has(inside, 'CACHEDIR.TAG') ? 'it is marked as a cache' : undefined;
}

/** Whether `cargo vendor` filled the folder with these entries, or is filling it. It writes each crate's checksums last. */
export async function isVendored(inside: FolderEntry[], isTracked: boolean): Promise<boolean> {
  if (inside.some(({ name }) => name.startsWith('.vendor-staging'))) return true;
  const crates = inside.filter((entry) => entry.kind === 'folder');
  let unfinished = 0;
  for (const crate of crates)
    if (!has(await crate.list(), '.cargo-checksum.json') && ++unfinished > (isTracked ? 0 : 1)) return false;
  return crates.length > unfinished;
}
