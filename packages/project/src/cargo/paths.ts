export const MANIFEST = 'Cargo.toml';

const ABSOLUTE = /^([/\\]|[a-z]:[/\\])/i;

/** Where a path that a manifest in `folder` gives leads. It may leave the project: see `isOutside`. */
export function resolvePath(folder: string, path: string): string {
  if (ABSOLUTE.test(path)) return path;
  const parts: string[] = [];
  for (const part of `${folder}/${path}`.split(/[/\\]/)) {
    if (part === '..' && parts.length > 0 && parts.at(-1) !== '..') parts.pop();
    else if (part !== '' && part !== '.') parts.push(part);
  }
  return parts.join('/');
}

export function isOutside(path: string): boolean {
  return ABSOLUTE.test(path) || path === '..' || path.startsWith('../');
}

export function isWithin(path: string, folder: string): boolean {
  return folder === '' ? !isOutside(path) : path === folder || path.startsWith(`${folder}/`);
}

export function isManifest(path: string): boolean {
  return path === MANIFEST || path.endsWith(`/${MANIFEST}`);
}

/** Cargo's patterns for workspace members: `?`, `[a-z]` and `*` within a name, and `**` for any folders. */
export function matchesGlob(pattern: string, folder: string): boolean {
  return matches(pattern.split('/'), folder.split('/'), '**', (part, name) =>
    matches(part.match(/\[!?.[^\]]*\]|./gsu) ?? [], [...name], '*', matchesCharacter),
  );
}

/** In quadratic time at worst, where a regular expression would let a peer's manifest freeze the page. */
function matches(
  pattern: string[],
  items: string[],
  wildcard: string,
  fits: (part: string, item: string) => boolean,
): boolean {
  let reached = [true, ...items.map(() => false)];
  for (const part of pattern) {
    const first = reached.indexOf(true);
    if (first < 0) return false;
    reached = reached.map((_, end, before) =>
      part === wildcard ? end >= first : before[end - 1] === true && fits(part, items[end - 1] as string),
    );
  }
  return reached.at(-1) === true;
}

function matchesCharacter(part: string, character: string): boolean {
  const [, negated, set] = /^\[(!?)(.+)\]$/su.exec(part) ?? [];
  if (set === undefined) return part === '?' || part === character;
  const ranges = [...set.matchAll(/(.)(?:-(.))?/gsu)];
  return ranges.some(([, from = '', to = from]) => from <= character && character <= to) !== (negated === '!');
}
