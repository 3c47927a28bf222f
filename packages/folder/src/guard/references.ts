import { splitPath } from '@crabrix/project';
import { resolvePath } from '@crabrix/project/cargo';

const GAP = String.raw`(?:\s|/\*(?:[^*]|\*(?!/)){0,200}\*/|//[^\n]{0,200}\n){0,200}`;
const MODULE = new RegExp(String.raw`\bmod\b${GAP}(?:r#)?([$#]?[\p{L}\p{N}_]+)${GAP}([;{])`, 'gsu');
const PATH = new RegExp(`[[,]${GAP}path${GAP}=${GAP}(?:r#*)?"([^"]{1,500})"`, 'gs');
const INCLUDE = new RegExp(String.raw`(?<!doc\s{0,9}=\s{0,9})\binclude(?:_str|_bytes)?${GAP}!(?=([^;]{1,500}))`, 'gs');
const MAX_FOLDERS = 64;
const IMPORT = /(?<![\p{L}\p{N}])@((?:\\ |[^\s\\#\0]){1,1000})/gu;

/** Every path that an agent's instructions may take in with `@path`. Agents differ, so it names too many. */
export function importsOf(path: string, text: string): string[] {
  // Commands and rules in a folder such as `.claude` name files from the project's top.
  const project = /^(.*\/)?\.[^./][^/]*\//.exec(path);
  const folders = [splitPath(path).folder, ...(project ? [project[1] ?? ''] : [])];
  return [...text.matchAll(IMPORT)].flatMap(([, written = '']) => {
    const whole = written.replaceAll('\\ ', ' ');
    const names = [whole, /^.*[\p{L}\p{N}]/u.exec(whole)?.[0], /^[\w./~-]*\w/.exec(whole)?.[0]];
    return [...new Set(names)].flatMap((name) =>
      !name ? [] : name.startsWith('~/') ? name : folders.map((folder) => resolvePath(folder, name)),
    );
  });
}

export const literalsIn = (text: string): string[] =>
  [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map(([, double, single]) => double ?? single ?? '');

export interface References {
  paths: string[];
  /** From the folder of the package that compiles the file. */
  inPackage: string[];
  /** The names cannot be told, so the file's whole folder counts. */
  anyBelow: boolean;
}

/**
 * Every path from which a Rust file may take in source, whether or not a file is there. It reads no `cfg` and expands
 * no macro, so it names too many.
 */
export function referencesOf(path: string, text: string): References {
  const { folder } = splitPath(path);
  const modules = [...text.matchAll(MODULE)].map(([, name = '', end]) => ({ name, isInline: end === '{' }));
  const attributes = [...text.matchAll(PATH)].map(([, value = '']) => value);
  const inline = modules.filter(({ isInline }) => isInline).map(({ name }) => name);
  const folders = new Set([folder, path.replace(/\.rs$/, '')]);
  for (const name of inline.length > 0 ? [...attributes.filter((value) => !value.endsWith('.rs')), ...inline] : []) {
    if (folders.size < MAX_FOLDERS) for (const outer of [...folders]) folders.add(resolvePath(outer, name));
  }
  const names = [
    ...attributes,
    ...modules.flatMap(({ name, isInline }) => (isInline ? [] : [`${name}.rs`, `${name}/mod.rs`])),
  ];
  const paths = [...folders].flatMap((outer) => names.map((name) => resolvePath(outer, name)));

  const inPackage: string[] = [];
  let anyBelow = folders.size >= MAX_FOLDERS || modules.some(({ name }) => /^[$#]/.test(name));
  for (const [, call = ''] of text.matchAll(INCLUDE)) {
    const parts = literalsIn(call).filter((part) => part !== 'CARGO_MANIFEST_DIR');
    if (parts[0] === 'OUT_DIR') continue;
    // A call with nothing in it is still being typed.
    anyBelow ||= parts.length === 0 && !/^\s*[([{]\s*[)\]}]/.test(call);
    for (let count = 1; count <= parts.length; count++) {
      const name = `./${parts.slice(0, count).join('')}`;
      paths.push(resolvePath(folder, name));
      inPackage.push(name);
    }
  }
  return { paths, inPackage, anyBelow };
}
