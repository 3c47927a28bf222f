import { mkdir, open, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { normalizePath } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { Crabrix } from '@crabrix/sdk';
import { failOnDisk, lineage } from '../../disk/files.ts';
import { counted, note, printableLine } from '../../terminal/output.ts';

const ACTION = 'Name a new or empty folder that you can write to.';

async function checkEmpty(folder: string): Promise<void> {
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
export async function writeFolder(folder: string, files: Record<string, string>): Promise<void> {
  const targets = Object.entries(files).map(([path, text]) => ({ path: resolve(folder, normalizePath(path)), text }));
  await checkEmpty(folder);
  const undo: (() => Promise<void>)[] = [];
  const makeFolder = async (path: string): Promise<void> => {
    const first = await mkdir(path, { recursive: true });
    const made = lineage(path).filter((above) => first && above.length >= first.length);
    undo.unshift(...made.map((each) => () => rmdir(each)));
  };
  try {
    await makeFolder(resolve(folder));
    for (const { path, text } of targets) {
      await makeFolder(dirname(path));
      const file = await open(path, 'wx');
      undo.unshift(() => rm(path));
      await file.writeFile(text).finally(() => file.close());
    }
  } catch (error) {
    for (const step of undo) await step().catch(() => {});
    failOnDisk(error, 'write', ACTION);
  }
}

export async function save(link: string, folder: string): Promise<void> {
  await checkEmpty(folder);
  const crabrix = new Crabrix({ name: 'Command line' });
  const { document, recovery } = await crabrix
    .connect(link, { readOnly: true })
    .then(() => crabrix.snapshot())
    .finally(() => crabrix.close());
  await writeFolder(folder, document.files);
  const paths = Object.keys(document.files);
  for (const path of paths) console.log(printableLine(join(folder, path)));
  const { name, entryFile, edition } = document;
  note(`Saved ${counted(paths.length, 'file')} of "${name}" (entry ${entryFile ?? 'none'}, edition ${edition}).`);
  if (recovery.length > 0)
    note(`Not saved, since deleted in the room: ${recovery.map(({ path }) => path).join(', ')}.`);
}
