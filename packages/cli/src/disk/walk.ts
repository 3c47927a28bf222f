import { type Dirent, existsSync } from 'node:fs';
import { opendir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Collected, skipReason } from '@crabrix/project/folder';
import { CrabrixError } from '@crabrix/protocol';
import { IgnoreRules, pathFrom } from './ignore-rules.ts';

/** Names looked at, whether shared or not. */
const MAX_NAMES = 10_000;
const VERSION_CONTROL = /^\.(hg|svn|jj|bzr|pijul)$/;

export interface Walked {
  /** From each path in the folder to the plain file that holds its content. */
  files: Map<string, string>;
  skipped: Collected['skipped'];
}

function obstacle(entry: Dirent): string | undefined {
  if (entry.isDirectory()) return VERSION_CONTROL.test(entry.name) ? 'it holds version history' : undefined;
  return entry.isFile() || entry.isSymbolicLink() ? undefined : 'it is a pipe, socket or device';
}

/** A link counts only if it leads to a file that is shared anyway, so that no link can bring in anything else. */
async function addLinks(root: string, links: string[], { files, skipped }: Walked): Promise<void> {
  for (const path of links) {
    const target = await realpath(join(root, path)).catch(() => undefined);
    const inside = target && pathFrom(root, target);
    if (inside && files.get(inside) === target) files.set(path, target);
    else if (!target) skipped.push({ path, reason: 'it is a broken symbolic link' });
    else if (!join(target, '/').startsWith(join(root, '/'))) {
      skipped.push({ path, reason: 'it is a symbolic link that leads out of the folder' });
    } else skipped.push({ path, reason: 'it is a symbolic link to a folder, or to a file that is not shared' });
  }
}

/** Lists a folder, given by its real path, without entering anything that is left out. */
export async function walk(root: string, exclude: string[]): Promise<Walked> {
  const walked: Walked = { files: new Map(), skipped: [] };
  const links: string[] = [];
  let names = 0;

  async function visit(folder: string, outer: IgnoreRules): Promise<void> {
    const rules = await outer.entering(folder);
    for await (const entry of await opendir(folder, { bufferSize: 256 })) {
      if (++names > MAX_NAMES) {
        const message = `The folder holds over ${MAX_NAMES} files and folders; the count stopped in "${folder}".`;
        throw new CrabrixError('LIMIT_EXCEEDED', message, {
          action: 'Share the folder of one crate, or leave folders out with --exclude.',
        });
      }
      const location = join(folder, entry.name);
      const path = pathFrom(root, location);
      if (entry.name.includes('\uFFFD') && !existsSync(location) && !rules.reason(location, 'folder')) {
        throw new CrabrixError('INVALID_ARGUMENT', `The name "${path}" is not UTF-8.`, {
          action: 'Rename it, or leave it out with --exclude.',
        });
      }
      const kind = entry.isDirectory() ? 'folder' : 'file';
      const reason = skipReason(path, kind) ?? rules.reason(location, kind) ?? obstacle(entry);
      if (reason) walked.skipped.push({ path: kind === 'folder' ? `${path}/` : path, reason });
      else if (kind === 'folder') await visit(location, rules);
      else if (entry.isSymbolicLink()) links.push(path);
      else walked.files.set(path, location);
    }
  }

  await visit(root, await IgnoreRules.around(root, exclude));
  await addLinks(root, links, walked);
  return walked;
}
