import { type Bytes, CrabrixError, type Limits } from '@crabrix/protocol';
import { defaultEntry, isOutside, readWorkspace, type Workspace } from '../cargo/index.ts';
import { EDITIONS, type Edition } from '../document/view.ts';
import { CRATE_ROOTS } from '../drafts/changes.ts';
import { quote, tidyPath } from '../paths/path.ts';
import { PathSet } from '../paths/path-set.ts';
import { readName } from '../text/text.ts';
import type { Skipped } from './entries.ts';
import { checkFit, list } from './fit.ts';
import type { Selection } from './select.ts';

export interface CollectOptions {
  limits: Limits;
  entryFile?: string;
  /** Takes a folder that has no Rust yet, which is otherwise most likely the wrong folder. */
  newProject?: boolean;
  /** The Cargo.toml of the workspace above the folder, for a package that inherits its edition. */
  enclosingManifest?: string;
}

export interface Collected {
  files: Record<string, { data: Bytes; executable: boolean }>;
  entryFile: string | null;
  edition: Edition;
  /** The package's name in Cargo.toml. */
  name?: string;
  skipped: Skipped[];
  /** What the person should know, such as what will not work in the room as it does in the folder. */
  warnings: string[];
}

/** Makes a room's project of the selected files, if they fit. */
export function collectFiles(selection: Selection, options: CollectOptions): Collected {
  checkFit(selection.files, options.limits);
  const paths = selection.files.map(({ path }) => path);
  const taken = new PathSet();
  for (const path of paths) taken.claim(path);
  const files = Object.fromEntries(selection.files.map(({ path, data, executable }) => [path, { data, executable }]));
  const read = (path: string): string => new TextDecoder().decode(files[path]?.data);
  const workspace = readWorkspace({ paths, read }, { enclosingManifest: options.enclosingManifest });
  const main = workspace && defaultEntry(workspace);
  const name = readName(workspace?.members.find(({ folder }) => folder === '')?.name, '');
  return {
    files,
    entryFile: chooseEntry(selection, main?.target.path, options),
    edition: EDITIONS.find((known) => known === (main?.target ?? workspace?.members[0])?.edition) ?? '2021',
    ...(name && { name }),
    skipped: selection.skipped,
    warnings: [...selection.warnings, ...(workspace ? warningsAbout(workspace, !!options.enclosingManifest) : [])],
  };
}

function warningsAbout({ problems, members, manifest }: Workspace, isEnclosed: boolean): string[] {
  const warnings = problems.slice(0, 3).map(({ path, message }) => `Cargo will refuse ${quote(path)}: ${message}.`);
  const reachesOut = members.some(({ dependencies }) =>
    dependencies.some(({ source }) => source.kind === 'path' && isOutside(source.folder)),
  );
  const inherits = isEnclosed && !manifest.workspace && JSON.stringify(manifest).includes('"workspace":true');
  if (reachesOut || inherits) {
    warnings.push('Cargo.toml needs files outside this folder. To build with Cargo in the room, share the one above.');
  }
  return warnings;
}

/** What Cargo would run, and otherwise the conventional names. */
function chooseEntry(
  { files, skipped }: Selection,
  cargos: string | undefined,
  { entryFile: asked, newProject }: CollectOptions,
): string | null {
  const paths = files.map(({ path }) => path);
  const sources = paths.filter((path) => path.endsWith('.rs'));
  const only = (found: string[]): string | undefined => (found.length === 1 ? found[0] : undefined);
  const guesses = [
    cargos,
    ...CRATE_ROOTS,
    only(sources.filter((path) => path.endsWith('/main.rs'))),
    only(sources.filter((path) => path.endsWith('/lib.rs'))),
    only(sources),
  ];
  const entry = (asked === undefined ? guesses : [tidyPath(asked)]).find((path) => path && sources.includes(path));
  if (entry || (asked === undefined && (newProject || sources.length > 0 || paths.includes('Cargo.toml'))))
    return entry ?? null;
  const lost = skipped.find(({ path }) => path.endsWith('.rs'));
  const message =
    asked !== undefined && sources.length > 0
      ? `The entry ${quote(asked)} is not shared. The Rust files are ${list(sources.map(quote))}.`
      : `There is no Rust file${lost ? ` to share. ${quote(lost.path)} is left out, since ${lost.reason}` : ''}.`;
  throw new CrabrixError('INVALID_ARGUMENT', message, {
    action: 'Share a Cargo project or a folder of Rust files.',
    details: { paths: sources },
  });
}
