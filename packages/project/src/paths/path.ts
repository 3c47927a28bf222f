import { CrabrixError } from '@crabrix/protocol';
import { UNPRINTABLE, utf8Length } from '../text/text.ts';

export const MAX_PATH_BYTES = 240;

const CREDENTIAL_FILE = /(^|\/)(\.env[^/]*|id_(rsa|dsa|ecdsa|ed25519)[^/]*|credentials(\.json|\.toml)?)$|\.(pem|key)$/;
const PRINTABLE_ASCII = /^[ -~]*$/;
const MAY_BE_UNTIDY = /^\.\/|\\|[^ -~]/;

/** What no name in a folded path may be, and why. Each name has a slash on either side. */
const NAME_RULES: [RegExp, (name: string) => string][] = [
  [/\/\.\.\//, () => 'it has a ".." segment'],
  [/\/\.?\//, () => 'it has an empty or "." segment'],
  [/[<>:"|?*]/, () => 'Windows cannot hold a name with any of < > : " | ? *'],
  [/[. ]\//, () => 'Windows cannot hold a name that ends in a dot or a space'],
  [
    /\/(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.[^/]*)?\//,
    (name) => `Windows keeps the name "${name}" for a device`,
  ],
  [/\/(\.git|git~1|node_modules)\//, (name) => `"${name}" is never shared`],
];
/** Joining checks every path of a project, and nearly all are fine. */
const BREAKS_A_RULE = new RegExp(NAME_RULES.map(([rule]) => rule.source).join('|'));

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
  if (!MAY_BE_UNTIDY.test(path)) return path;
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
  const isAscii = path !== undefined && PRINTABLE_ASCII.test(path);
  if (path === undefined || (isAscii ? path.length : utf8Length(path)) > MAX_PATH_BYTES)
    return `it is longer than ${MAX_PATH_BYTES} bytes`;
  if (/^(\/|[a-z]:)/i.test(path)) return 'it is absolute';
  if (!isAscii && UNPRINTABLE.test(path)) return 'it has a control or bidirectional character';
  const folded = foldPath(path);
  const problem = nameProblem(`/${folded}/`);
  return (
    problem ?? (kind === 'file' && CREDENTIAL_FILE.test(folded) ? 'files of that name hold credentials' : undefined)
  );
}

function nameProblem(names: string): string | undefined {
  if (!BREAKS_A_RULE.test(names)) return undefined;
  for (const [rule, explain] of NAME_RULES) {
    const found = rule.exec(names);
    if (found) return explain(found[0].slice(1, -1));
  }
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
