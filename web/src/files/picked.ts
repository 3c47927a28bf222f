import { pathProblem } from '@crabrix/project';
import type { Collected, FolderEntry } from '@crabrix/project/folder';
import { CrabrixError } from '@crabrix/protocol';

/** A walk stops here, so that dropping a home folder by mistake is refused at once. */
const MAX_WALKED = 5000;

export interface Picked {
  /** The name of the one folder that was picked, which the paths then leave out. */
  folder?: string;
  entries: FolderEntry[];
  /** Folders that were not looked into. */
  skipped: Collected['skipped'];
}

function entryOf(path: string, file: File): FolderEntry {
  return { path, size: file.size, read: async () => new Uint8Array(await file.arrayBuffer()) };
}

/** Notes a folder that is never shared, once, and says whether `path` is one. */
function skips(picked: Picked, path: string): boolean {
  const reason = pathProblem(path, 'folder');
  if (reason && !picked.skipped.some((row) => row.path === `${path}/`))
    picked.skipped.push({ path: `${path}/`, reason });
  return !!reason;
}

async function* childrenOf(folder: FileSystemEntry): AsyncGenerator<FileSystemEntry> {
  const reader = (folder as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return;
    yield* batch;
  }
}

/** Call it during the drop event: the browser empties the transfer afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<Picked> {
  const roots = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const only = roots.length === 1 && roots[0]?.isDirectory ? roots[0] : undefined;
  const picked: Picked = { folder: only?.name, entries: [], skipped: [] };
  let walked = 0;
  const walk = async (entries: AsyncIterable<FileSystemEntry> | FileSystemEntry[], prefix: string): Promise<void> => {
    for await (const entry of entries) {
      if (++walked > MAX_WALKED) {
        throw new CrabrixError('LIMIT_EXCEEDED', `That folder holds more than ${MAX_WALKED} files and folders.`, {
          action: 'Drop the folder of one small crate.',
        });
      }
      const path = prefix + entry.name;
      if (entry.isFile) {
        const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
        picked.entries.push(entryOf(path, file));
      } else if (!skips(picked, path)) await walk(childrenOf(entry), `${path}/`);
    }
  };
  await walk(only ? childrenOf(only) : roots, '');
  return picked;
}

/** Opens the browser's file chooser. */
export function chooseFiles(what: 'files' | 'folder', chosen: (picked: Promise<Picked>) => void): void {
  const input = document.createElement('input');
  Object.assign(input, { type: 'file', multiple: true, webkitdirectory: what === 'folder' });
  input.onchange = () => {
    const picked: Picked = { entries: [], skipped: [] };
    for (const file of input.files ?? []) {
      const [top, ...names] = file.webkitRelativePath.split('/');
      picked.folder = top || undefined;
      const isSkipped = names.some((_, depth) => depth > 0 && skips(picked, names.slice(0, depth).join('/')));
      if (!isSkipped) picked.entries.push(entryOf(names.join('/') || file.name, file));
    }
    chosen(Promise.resolve(picked));
  };
  input.click();
}
