import { realpath } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readName } from '@crabrix/project';
import { type Collected, type CollectOptions, collectFiles, selectFiles } from '@crabrix/project/folder';
import { entriesOf } from './entries.ts';
import { failOnDisk, lineage, readSettings } from './files.ts';
import { type Choices, Sharing } from './sharing.ts';

export type ReadOptions = Choices & Pick<CollectOptions, 'limits' | 'entryFile' | 'newProject'>;

/** The folder of the Cargo workspace above `root`, if there is one. */
export function workspaceAbove(root: string): string | undefined {
  return lineage(root)
    .slice(1)
    .find((folder) => /^[ \t]*\[ *workspace *[\].]/m.test(readSettings(join(folder, 'Cargo.toml'))));
}

/** What of a folder on disk goes into a room. The name is the package's, else the folder's. */
export async function readFolder(folder: string, options: ReadOptions): Promise<Collected & { name: string }> {
  try {
    const root = await realpath(folder);
    const selection = await new Sharing(root, options).withRules((rules) =>
      selectFiles(entriesOf(root), { ...rules, limits: options.limits }),
    );
    const above = workspaceAbove(root);
    const enclosingManifest = above && readSettings(join(above, 'Cargo.toml'));
    return { name: readName(basename(root), 'Project'), ...collectFiles(selection, { ...options, enclosingManifest }) };
  } catch (error) {
    return failOnDisk(error, 'read', 'Name a folder that you can read, or leave that path out with --exclude.');
  }
}
