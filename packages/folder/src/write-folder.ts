import { mkdir, open, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { normalizePath } from '@crabrix/project';
import type { SavePlan } from '@crabrix/project/folder';
import { CrabrixError } from '@crabrix/protocol';
import { failOnDisk, lineage } from './read/files.ts';

const ACTION = 'Name a new or empty folder that you can write to.';

export async function checkEmpty(folder: string): Promise<void> {
  const names = await readdir(folder).catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? [] : failOnDisk(error, 'write', ACTION),
  );
  if (names.length > 0) {
    throw new CrabrixError('PATH_CONFLICT', `The folder "${folder}" is not empty, so nothing was saved.`, {
      action: ACTION,
    });
  }
}

/** Writes all of the files or none. It takes back only what it made itself. */
export async function writeFolder(
  folder: string,
  files: SavePlan<{ executable: boolean; data(): Uint8Array }>['files'],
): Promise<void> {
  const targets = files.map(({ path, file }) => ({ path: resolve(folder, normalizePath(path)), file }));
  await checkEmpty(folder);
  const undo: (() => Promise<void>)[] = [];
  const makeFolder = async (path: string): Promise<void> => {
    const first = await mkdir(path, { recursive: true });
    const made = lineage(path).filter((above) => first && above.length >= first.length);
    undo.unshift(...made.map((each) => () => rmdir(each)));
  };
  try {
    await makeFolder(resolve(folder));
    for (const { path, file } of targets) {
      await makeFolder(dirname(path));
      const handle = await open(path, 'wx', file.executable ? 0o777 : 0o666);
      undo.unshift(() => rm(path));
      await handle.writeFile(file.data()).finally(() => handle.close());
    }
  } catch (error) {
    for (const step of undo) await step().catch(() => {});
    failOnDisk(error, 'write', ACTION);
  }
}
