import type { FolderEntry } from '@crabrix/project/folder';

export interface Picked {
  /** The name of the one folder that was picked, which the paths then leave out. */
  folder?: string;
  entries: FolderEntry[];
}

function opened(file: File) {
  return { size: file.size, read: async () => new Uint8Array(await file.arrayBuffer()) };
}

async function childrenOf(folder: FileSystemEntry): Promise<FolderEntry[]> {
  const reader = (folder as FileSystemDirectoryEntry).createReader();
  const children: FolderEntry[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return children;
    children.push(...batch.map(entryOf));
  }
}

function entryOf(entry: FileSystemEntry): FolderEntry {
  const { name } = entry;
  if (entry.isDirectory) return { name, kind: 'folder', list: () => childrenOf(entry) };
  const file = () => new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
  return { name, kind: 'file', open: () => file().then(opened) };
}

/** Call it during the drop event: the browser empties the transfer afterwards. */
export async function droppedFiles(transfer: DataTransfer): Promise<Picked> {
  const roots = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const only = roots.length === 1 && roots[0]?.isDirectory ? roots[0] : undefined;
  return { folder: only?.name, entries: only ? await childrenOf(only) : roots.map(entryOf) };
}

/** Opens the browser's file chooser. */
export function chooseFiles(what: 'files' | 'folder', chosen: (picked: Promise<Picked>) => void): void {
  const input = document.createElement('input');
  Object.assign(input, { type: 'file', multiple: true, webkitdirectory: what === 'folder' });
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    const folder = files[0]?.webkitRelativePath.split('/')[0] || undefined;
    const flat = files.map((file) => ({
      ...opened(file),
      path: file.webkitRelativePath.replace(/^[^/]*\//, '') || file.name,
    }));
    chosen(import('@crabrix/project/folder').then(({ treeOf }) => ({ folder, entries: treeOf(flat) })));
  };
  input.click();
}
