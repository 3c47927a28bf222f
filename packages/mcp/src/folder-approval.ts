import { realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { CrabrixError } from '@crabrix/protocol/errors';
import type { FolderRequest } from '@crabrix/tools';
import { type Person, visible } from './person.ts';

/** Where a path leads once its links are followed. The end of it need not exist yet. */
async function realLocation(path: string): Promise<string> {
  return realpath(path).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' || dirname(path) === path) throw error;
    return join(await realLocation(dirname(path)), basename(path));
  });
}

function isWithin(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}

/** The model chose the path, so nothing in it may pass for the question's own words. */
function quoted(path: string): string {
  return visible(JSON.stringify(path));
}

function messageFor(path: string, relay: string | undefined): string {
  const room = relay ? `an existing Crabrix room at ${quoted(relay)}` : 'a new Crabrix room';
  return (
    `Allow the agent to keep the folder ${quoted(path)} in step with ${room}? ` +
    "Anyone with the room's link can read the folder's files, except ignored ones. " +
    'Anyone with its edit link can change the source, prose and data in it.'
  );
}

/** Gives the real path of a folder that is at or below an allowed one, or that the person allows this once. */
export async function approveFolder(
  { folder, relay }: FolderRequest,
  allowed: readonly string[],
  person: Person,
  signal: AbortSignal,
): Promise<string> {
  const [path, ...roots] = await Promise.all([folder, ...allowed].map((given) => realLocation(resolve(given))));
  const real = path as string;
  if (roots.some((root) => isWithin(root, real))) return real;
  const answer = person.canBeAsked ? await person.ask(messageFor(real, relay), signal) : 'unasked';
  if (answer === 'yes') return real;
  if (answer === 'no') {
    throw new CrabrixError('ACCESS_DENIED', 'Your user did not allow sharing that folder.', {
      action: 'Do not ask again unless they say so. They can also start the Crabrix server with --allow-folder DIR.',
    });
  }
  throw new CrabrixError(
    'ACCESS_DENIED',
    "Nobody could be asked about that folder: this host gave no person's answer.",
    {
      action:
        'Ask your user to start the Crabrix server with --allow-folder DIR, or to run `crabrix pair` and give you its link.',
    },
  );
}
