import { CrabrixError, type Limits } from '@crabrix/protocol';
import { parse, TomlError } from 'smol-toml';
import { EDITIONS, type Edition } from '../document/view.ts';
import { CRATE_ROOTS } from '../drafts/changes.ts';
import { totalBytes } from '../drafts/limits.ts';
import { byPath } from '../paths/layout.ts';
import { pathProblem, quote, splitPath, tidyPath } from '../paths/path.ts';
import { PathSet } from '../paths/path-set.ts';
import { normalizeText, readName, utf8Length } from '../text/text.ts';

export interface FolderEntry {
  /** Relative to the folder. */
  path: string;
  size: number;
  read(): Promise<Uint8Array>;
}

export interface FolderOptions {
  limits: Limits;
  entryFile?: string;
  /** The Cargo.toml of the workspace above the folder, for a package that inherits its edition. */
  workspaceManifest?: string;
}

export interface Collected {
  files: Record<string, string>;
  entryFile: string;
  edition: Edition;
  /** The package's name in Cargo.toml. */
  name?: string;
  skipped: { path: string; reason: string }[];
  /** The paths whose line ends or byte order mark were normalised. */
  normalized: string[];
  /** What will not work in the room as it does in the folder. */
  warnings: string[];
}

const BINARY_NAME =
  /\.(png|jpe?g|gif|webp|ico|bmp|pdf|zip|gz|tgz|xz|zst|bz2|tar|7z|wasm|exe|dll|so|dylib|a|o|rlib|rmeta|pdb|bin|ttf|otf|woff2?|mp[34]|wav|ogg|webm|sqlite3?|db)$|^\.DS_Store$/i;
const BUILT = /(^|\/)(target|vendor|\.cargo)(\/|$)/;
const MAX_LISTED = 10;
/** How far past a limit a folder is still read, since CRLF line ends shrink and binaries with other names drop out. */
const SLACK = 2;

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Why a file is left out whatever it holds. With `'folder'`, why a folder need not be walked. */
export function skipReason(path: string, kind: 'file' | 'folder' = 'file'): string | undefined {
  const problem = pathProblem(path, kind) ?? (BUILT.test(path) ? "it is Cargo's own" : undefined);
  if (problem || kind === 'folder') return problem;
  const { name } = splitPath(tidyPath(path));
  if (name === 'Cargo.lock') return 'Cargo generates it';
  return BINARY_NAME.test(name) ? 'it is not text' : undefined;
}

/** Decides what of a folder goes into a room. Nothing is read until the sizes show that it may fit. */
export async function collectFiles(entries: Iterable<FolderEntry>, options: FolderOptions): Promise<Collected> {
  const { limits } = options;
  const skipped: Collected['skipped'] = [];
  const candidates: (FolderEntry & { bytes: number })[] = [];
  for (const entry of [...entries].sort(byPath)) {
    const reason =
      skipReason(entry.path) ?? (isProgram(entry, limits) ? 'it looks like a compiled program' : undefined);
    if (reason) skipped.push({ path: entry.path, reason });
    else candidates.push({ ...entry, read: () => entry.read(), path: tidyPath(entry.path), bytes: entry.size });
  }
  checkFit(candidates, limits, SLACK);

  const texts = new Map<string, string>();
  const taken = new PathSet();
  const normalized: string[] = [];
  const unreadable: string[] = [];
  for (const { path, read } of candidates) {
    const content = decode(await read());
    if (content) taken.claim(path);
    if (content) texts.set(path, content.text);
    else if (isSource(path)) unreadable.push(path);
    else skipped.push({ path, reason: 'it is not UTF-8 text' });
    if (content?.normalized) normalized.push(path);
  }
  if (unreadable.length > 0) {
    throw new CrabrixError('INVALID_ARGUMENT', `Source must be UTF-8 text: ${list(unreadable.map(quote))}.`, {
      action: 'Save those files as UTF-8, or leave them out.',
      details: { paths: unreadable },
    });
  }
  const sized = [...texts].map(([path, text]) => ({ path, bytes: utf8Length(text) }));
  checkFit(sized, limits, 1);

  const warnings: string[] = [];
  const manifest = readManifest(texts.get('Cargo.toml'), warnings);
  const name = readName(field(manifest, 'package', 'name'), '');
  if (Object.keys(field(manifest, 'dependencies') ?? {}).length > 0) {
    warnings.push('Cargo.toml lists dependencies, and a room never runs Cargo.');
  }
  return {
    files: Object.fromEntries(texts),
    entryFile: chooseEntry([...texts.keys()], manifest, options.entryFile),
    edition: chooseEdition(manifest, options.workspaceManifest, warnings),
    ...(name && { name }),
    skipped: skipped.sort(byPath),
    normalized,
    warnings,
  };
}

/** What `rustc main.rs` leaves behind: megabytes under a name with no extension. */
function isProgram({ path, size }: FolderEntry, limits: Limits): boolean {
  return size > limits.maxFileBytes * SLACK && !splitPath(tidyPath(path)).name.includes('.');
}

export function isSource(path: string): boolean {
  return path.endsWith('.rs') || splitPath(path).name === 'Cargo.toml';
}

function decode(bytes: Uint8Array): ReturnType<typeof normalizeText> | undefined {
  try {
    return normalizeText(decoder.decode(bytes));
  } catch {
    return undefined;
  }
}

function list(items: string[]): string {
  const more = items.length - MAX_LISTED;
  return items.slice(0, MAX_LISTED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

function checkFit(files: { path: string; bytes: number }[], limits: Limits, slack: number): void {
  const refuse = (message: string, culprits: typeof files): never => {
    const largest = culprits.toSorted((a, b) => b.bytes - a.bytes);
    const names = list(largest.map(({ path, bytes }) => `${quote(path)} (${bytes} bytes)`));
    throw new CrabrixError('LIMIT_EXCEEDED', `${message}: ${names}.`, {
      action: 'Share a smaller folder, leave files out, or use a relay with higher limits.',
      details: { paths: largest.slice(0, 100).map(({ path }) => path) },
    });
  };
  const { maxFiles, maxFileBytes, maxProjectBytes } = limits;
  const large = files.filter(({ bytes }) => bytes > maxFileBytes * slack);
  if (large.length > 0) refuse(`The limit for a file is ${maxFileBytes} bytes`, large);
  if (files.length > maxFiles * slack) refuse(`A room holds ${maxFiles} files, and there are ${files.length}`, files);
  const bytes = totalBytes(files);
  if (bytes > maxProjectBytes * slack) refuse(`A room holds ${maxProjectBytes} bytes, and there are ${bytes}`, files);
}

function readManifest(text: string | undefined, warnings: string[]): unknown {
  try {
    return parse(text ?? '');
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    warnings.push(`Cargo.toml is not valid TOML at line ${error.line}, so its settings are not used.`);
    return {};
  }
}

function field(table: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], table);
}

function chooseEdition(manifest: unknown, workspaceManifest: string | undefined, warnings: string[]): Edition {
  let stated = field(manifest, 'package', 'edition');
  if (field(stated, 'workspace') === true || !field(manifest, 'package')) {
    const workspace = field(manifest, 'workspace') ? manifest : readManifest(workspaceManifest, warnings);
    const inherited = field(workspace, 'workspace', 'package', 'edition');
    if (stated && !inherited)
      warnings.push('Cargo.toml inherits an edition that was not found, so the room uses 2021.');
    stated = inherited ?? '2021';
  }
  const edition = EDITIONS.find((known) => known === stated);
  // Cargo takes a package that states no edition for 2015.
  if (!edition) warnings.push(`The package is of edition ${readName(stated, '2015')}, and the room uses 2021.`);
  return edition ?? '2021';
}

/** A program before a library, and within each what the manifest names before Cargo's conventions. */
function chooseEntry(paths: string[], manifest: unknown, asked: string | undefined): string {
  const sources = paths.filter((path) => path.endsWith('.rs'));
  const only = (found: string[]): string | undefined => (found.length === 1 ? found[0] : undefined);
  const [main, sourceMain, ...libraries] = CRATE_ROOTS;
  const guesses = [
    field(manifest, 'bin', '0', 'path'),
    ...(field(manifest, 'package') ? [sourceMain, main] : [main, sourceMain]),
    field(manifest, 'lib', 'path'),
    ...libraries,
    sources.find((path) => /^src\/bin\/[^/]+(\/main)?\.rs$/.test(path)),
    only(sources.filter((path) => path.endsWith('/main.rs'))),
    only(sources.filter((path) => path.endsWith('/lib.rs'))),
    only(sources),
  ];
  const entry = (asked === undefined ? guesses : [asked])
    .map((guess) => (typeof guess === 'string' ? tidyPath(guess) : ''))
    .find((path) => sources.includes(path));
  if (entry) return entry;
  const fault = asked === undefined ? 'No file is plainly the entry' : `The entry ${quote(asked)} is not shared`;
  const message =
    sources.length > 0 ? `${fault}. The Rust files are ${list(sources.map(quote))}.` : 'There is no Rust file.';
  throw new CrabrixError('INVALID_ARGUMENT', message, {
    action: 'Share the folder of one crate, with a main.rs, src/main.rs or src/lib.rs, or name the entry.',
    details: { paths: sources },
  });
}
