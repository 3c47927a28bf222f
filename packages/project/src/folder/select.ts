import { type Bytes, CrabrixError, type Limits } from '@crabrix/protocol';
import { byPath } from '../paths/layout.ts';
import { quote, splitPath } from '../paths/path.ts';
import { holdsRegistryToken, isCargoConfig } from './cargo-config.ts';
import { credentialIn } from './credentials.ts';
import type { FolderEntry, OpenedFile, Skipped } from './entries.ts';
import { checkFit, list } from './fit.ts';
import { isSource } from './names.ts';
import { FolderReader, type ReaderOptions } from './reader.ts';

export interface SelectOptions extends ReaderOptions {
  limits: Limits;
}

export interface SelectedFile {
  path: string;
  size: number;
  executable: boolean;
  data: Bytes;
}

export interface Selection {
  files: SelectedFile[];
  skipped: Skipped[];
  /** What the person should know before sharing. */
  warnings: string[];
}

/** How far past the limits a folder is still read, so that the person can choose what to leave out. */
const SLACK = 2;
/** ELF, Mach-O and PE. */
const PROGRAM = /^(7f454c46|c[ef]faedfe|cafebabe|4d5a)/;

export function sizeReason(size: number, { maxFileBytes }: Limits): string | undefined {
  return size > maxFileBytes ? `it has ${size} bytes, and the relay's --max-file-bytes is ${maxFileBytes}` : undefined;
}

/** Any text will do, as long as its ASCII is readable. Windows tools write UTF-16. */
function readable(data: Uint8Array): string {
  const encoding = { 255: 'utf-16le', 254: 'utf-16be' }[data[0] as 255] ?? 'utf-8';
  return new TextDecoder(encoding).decode(data);
}

/** Why a file is left out for what it holds. Source never is, unless it is a link to a `target` that is. */
export function contentReason(path: string, data: Uint8Array, target?: string): string | undefined {
  if (target !== undefined) return contentReason(target, data) ?? contentReason(path, data);
  if (isSource(path)) return undefined;
  const text = readable(data);
  const start = [...data.subarray(0, 4)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
  // What `rustc main.rs` leaves behind, with the paths of the machine that it was built on.
  if (/^[^.]+(\.exe)?$/.test(splitPath(path).name) && PROGRAM.test(start) && text.includes('\0')) {
    return 'it is a compiled program';
  }
  if (isCargoConfig(path) && holdsRegistryToken(text)) return 'it holds a token, which belongs in credentials.toml';
  const credential = credentialIn(path, text);
  return credential && `it holds ${credential}`;
}

/** Reads what of a folder may be shared, and says why the rest is not. */
export async function selectFiles(top: FolderEntry[], options: SelectOptions): Promise<Selection> {
  const { limits } = options;
  const { files, skipped } = await new FolderReader(top, options).walk('', maxNames(limits));
  const warnings: string[] = [];
  const opened: { path: string; target?: string; size: number; file: OpenedFile }[] = [];
  for (const { path, target, open } of files.sort(byPath)) {
    const file = await open();
    const reason = sizeReason(file.size, limits);
    if (reason) skipped.push({ path, reason });
    else opened.push({ path, target, size: file.size, file });
    if (reason && isSource(path)) warnings.push(`${quote(path)} is too large to share, so the room may not build.`);
  }
  checkFit(opened, limits, SLACK);

  const selected: SelectedFile[] = [];
  for (const { path, target, file } of opened) {
    const data = (await file.read()) as Bytes;
    if (sizeReason(data.length, limits)) {
      throw new CrabrixError('LIMIT_EXCEEDED', `${quote(path)} grew past the limit while it was read.`);
    }
    const reason = contentReason(path, data, target);
    if (reason) skipped.push({ path, reason });
    else selected.push({ path, size: data.length, executable: !!file.executable, data });
    const credential = isSource(path) && credentialIn(path, readable(data));
    if (credential) warnings.push(`${quote(path)} is source, so it is shared, though it seems to hold ${credential}.`);
  }
  const links = files.filter(({ path, target }) => target && selected.some((file) => file.path === path));
  if (links.length > 0)
    warnings.push(`Symbolic links are shared as copies of their files: ${list(links.map(({ path }) => quote(path)))}.`);
  return { files: selected, skipped: skipped.sort(byPath), warnings };
}

/** Names that a walk looks at, whether shared or not. */
export function maxNames({ maxFiles }: Limits): number {
  return Math.max(10_000, 4 * maxFiles);
}
