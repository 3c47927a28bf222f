import { posix } from 'node:path';
import { isWithin, type Package, resolvePath, targetsOf, type Workspace } from '@crabrix/project/cargo';

/** Code that a file brings in: `mod name;`, `include!("path")` or `#[path = "path"]`. */
const BROUGHT_IN = /\bmod\s+(?:r#)?(\w+)\s*;|(?:\binclude!\s*\(|\bpath\s*=)\s*r?#*"([^"\n]+)"/g;
/** Whatever follows a quote or one of Cargo's directives, and might be a path. */
const MENTION = /(?:"|rerun-if-changed=|\{\w*\}\/)([\w./@+-]+)(?=["{\\])/g;

/**
 * The files that the project's build scripts are likely to read or be made of, going by their text. What a script prints
 * would say more, but it lies where running code can plant a link.
 */
export function scriptInputs({ packages }: Workspace, paths: string[], texts: Record<string, string>): Set<string> {
  const scripts = targetsOf(packages).filter(({ target }) => target.kind === 'build-script');
  const crateFolders = targetsOf(packages)
    .filter(({ target }) => target.kind !== 'build-script')
    .map(({ package: owner, target }) =>
      folderOf(target.path) === owner.folder ? target.path : folderOf(target.path),
    );
  // People type in these all the time, and few scripts make code of them.
  const isCrateSource = (path: string): boolean =>
    path.endsWith('.rs') && crateFolders.some((folder) => isWithin(path, folder));
  const inputs = new Set<string>();
  for (const { package: owner, target } of scripts) {
    const code = codeOf(target.path, paths, texts);
    const named = new Set(code.flatMap((path) => mentionsIn(texts[path] ?? '', [owner.folder, folderOf(path)])));
    for (const folder of ['', owner.folder]) named.delete(folder);
    const isData = dataOf(owner, packages);
    const read = paths.filter((path) => isData(path) || (isAtOrBelow(path, named) && !isCrateSource(path)));
    for (const path of [...code, ...read]) inputs.add(path);
  }
  return inputs;
}

const folderOf = (path: string): string => resolvePath(posix.dirname(path), '');

function isAtOrBelow(path: string, places: Set<string>): boolean {
  for (let end = path.length; end > 0; end = path.lastIndexOf('/', end - 1))
    if (places.has(path.slice(0, end))) return true;
  return false;
}

function mentionsIn(text: string, folders: string[]): string[] {
  return [...text.matchAll(MENTION)].flatMap(([, path = '']) => folders.map((folder) => resolvePath(folder, path)));
}

/** A script can find its package's files without naming them, as a parser generator finds its grammars. */
function dataOf(owner: Package, packages: Package[]): (path: string) => boolean {
  const inner = packages.filter((other) => other !== owner && isWithin(other.folder, owner.folder));
  const theirs = new Set(inner.map(({ folder }) => folder));
  return (path) => isWithin(path, owner.folder) && !/\.(rs|md)$|(^|\/)\./.test(path) && !isAtOrBelow(path, theirs);
}

function codeOf(root: string, paths: string[], texts: Record<string, string>): string[] {
  const code = new Set([root]);
  for (const path of code) {
    for (const [, name, file] of (Object.hasOwn(texts, path) ? (texts[path] ?? '') : '').matchAll(BROUGHT_IN)) {
      const place = resolvePath(folderOf(path), name ?? file ?? '');
      if (file) code.add(place);
      else
        for (const each of paths)
          if (each === `${place}.rs` || (each.startsWith(`${place}/`) && each.endsWith('.rs'))) code.add(each);
    }
  }
  return [...code].filter((path) => Object.hasOwn(texts, path));
}
