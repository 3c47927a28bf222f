import type { Invocation } from './backend.ts';
import { DEBUG_CRATE } from './debug/crate.ts';

/** rustc reads a leading - as an option and a leading @ as a file of options. */
export function sourceArgument(path: string): string {
  return /^[-@]/.test(path) ? `./${path}` : path;
}

/** The arguments that mean the same to both compilers. `debugCrate` is the path of that crate's library. */
export function rustcArguments(invocation: Invocation, debugCrate: string): string[] {
  const { entryFile, edition, operation, library, debug } = invocation;
  return [
    sourceArgument(entryFile),
    // Not every file's name makes a crate's name.
    ...(/(^|\/)[a-z][\w-]*\.rs$/i.test(entryFile) ? [] : ['--crate-name=main']),
    `--edition=${edition}`,
    '--error-format=json',
    ...(operation === 'test' ? ['--test'] : []),
    ...(library ? ['--crate-type=lib'] : []),
    ...(debug ? ['--cap-lints=allow', `--extern=${DEBUG_CRATE.name}=${debugCrate}`] : []),
  ];
}
