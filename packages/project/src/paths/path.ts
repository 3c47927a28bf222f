import { CrabrixError } from '@crabrix/protocol';
import { UNPRINTABLE, utf8Length } from '../text/text.ts';

export const MAX_PATH_BYTES = 240;

const REFUSED_NAMES = new Set(['.git', 'git~1', 'node_modules']);
const CREDENTIAL_FILE = /^(\.env.*|.*\.(pem|key)|id_(rsa|dsa|ecdsa|ed25519).*|credentials(\.json|\.toml)?)$/;
const PRINTABLE_ASCII = /^[ -~]*$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)/;

/** Equal for two paths that a file system without case would take for one. */
export function foldPath(path: string): string {
  if (PRINTABLE_ASCII.test(path)) return path.toLowerCase();
  return path
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize('NFC');
}

/** `folder` keeps its final slash, and is empty at the top. */
export function splitPath(path: string): { folder: string; name: string } {
  const cut = path.lastIndexOf('/') + 1;
  return { folder: path.slice(0, cut), name: path.slice(cut) };
}

/** Someone's path or ID, short and printable, for a message. */
export function quote(value: string): string {
  const short = value.length > MAX_PATH_BYTES ? `${value.slice(0, MAX_PATH_BYTES)}…` : value;
  return `"${short.replace(new RegExp(UNPRINTABLE, 'gu'), (found) => `\\u{${found.charCodeAt(0).toString(16)}}`)}"`;
}

/** The stored spelling of a typed path, valid or not. */
export function tidyPath(path: string): string {
  return path
    .replaceAll('\\', '/')
    .replace(/^(\.\/)+/, '')
    .normalize('NFC');
}

/** Why a path is refused, as a clause, or undefined when it is fine. */
export function pathProblem(typed: string, kind: 'file' | 'folder' = 'file'): string | undefined {
  // Tidying shortens a path, but not by this much.
  const path = typed.length > 4 * MAX_PATH_BYTES ? undefined : tidyPath(typed);
  if (path === '') return 'it is empty';
  if (path === undefined || utf8Length(path) > MAX_PATH_BYTES) return `it is longer than ${MAX_PATH_BYTES} bytes`;
  if (/^(\/|[a-z]:)/i.test(path)) return 'it is absolute';
  if (UNPRINTABLE.test(path)) return 'it has a control or bidirectional character';
  const names = foldPath(path).split('/');
  for (const name of names) {
    if (name === '..') return 'it has a ".." segment';
    if (name === '' || name === '.') return 'it has an empty or "." segment';
    if (/[<>:"|?*]/.test(name)) return 'Windows cannot hold a name with any of < > : " | ? *';
    if (/[. ]$/.test(name)) return 'Windows cannot hold a name that ends in a dot or a space';
    if (WINDOWS_DEVICE.test(name)) return `Windows keeps the name "${name}" for a device`;
    if (REFUSED_NAMES.has(name)) return `"${name}" is never shared`;
  }
  if (kind === 'file' && CREDENTIAL_FILE.test(names.at(-1) ?? '')) return 'files of that name hold credentials';
  return undefined;
}

export function normalizePath(typed: string, kind: 'file' | 'folder' = 'file'): string {
  const path = kind === 'folder' ? typed.replace(/(?<=.)[/\\]$/, '') : typed;
  const problem = pathProblem(path, kind);
  if (problem === undefined) return tidyPath(path);
  throw new CrabrixError('INVALID_ARGUMENT', `The path ${quote(typed)} is refused: ${problem}.`, {
    action: 'Use a plain relative path inside the project, such as src/parser.rs.',
    details: { problem },
  });
}

/** The folders that a path is in, outermost first. */
export function foldersOf(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) folders.push(path.slice(0, at));
  return folders;
}

/** Not by locale, which would differ between clients. */
export function compare(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

/** The first place in a sorted list whose key is not before `key`. */
export function lowerBound<Item>(items: readonly Item[], key: string, keyOf: (item: Item) => string): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (keyOf(items[middle] as Item) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
