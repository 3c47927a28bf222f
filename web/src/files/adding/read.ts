import { type FolderEntry, type OpenedFile, type Selection, selectFiles, treeOf } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import { Explained } from '../../explanation.ts';
import type { Picked } from './picked.ts';

/** A browser's own words for an unreadable file do not say which it is. */
function unreadable(name: string): Explained {
  return new Explained(`“${name}” could not be read from your device.`, 'Check that it is still there, and try again.');
}

function opened(file: File): OpenedFile {
  const read = (): Promise<Uint8Array> =>
    file.arrayBuffer().then(
      (buffer) => new Uint8Array(buffer),
      () => Promise.reject(unreadable(file.name)),
    );
  return { size: file.size, read };
}

function entryOf(entry: FileSystemEntry): FolderEntry {
  const { name } = entry;
  const ask = <Answer>(call: (answer: (value: Answer) => void, fail: () => void) => void): Promise<Answer> =>
    new Promise((resolve, reject) => call(resolve, () => reject(unreadable(name))));
  if (entry.isFile) {
    const open = async () => opened(await ask<File>((...both) => (entry as FileSystemFileEntry).file(...both)));
    return { name, kind: 'file', open };
  }
  const list = async (): Promise<FolderEntry[]> => {
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const children: FolderEntry[] = [];
    for (;;) {
      const batch = await ask<FileSystemEntry[]>((...both) => reader.readEntries(...both));
      if (batch.length === 0) return children;
      children.push(...batch.map(entryOf));
    }
  };
  return { name, kind: 'folder', list };
}

/** `folder` is the name of the one folder that was picked, which the paths then leave out. */
export async function readPicked(picked: Picked, limits: Limits): Promise<{ folder?: string; selection: Selection }> {
  const top =
    'dropped' in picked
      ? picked.dropped.map(entryOf)
      : treeOf(picked.chosen.map((file) => ({ ...opened(file), path: file.webkitRelativePath || file.name })));
  const [only] = top;
  if (top.length > 1 || only?.kind !== 'folder') return { selection: await selectFiles(top, { limits }) };
  return { folder: only.name, selection: await selectFiles(await only.list(), { limits }) };
}
