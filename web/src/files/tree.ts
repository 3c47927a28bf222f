import type { FileView } from '@crabrix/project';

export interface Folder {
  /** Several levels, such as `a/b`, where each holds nothing but the next. */
  name: string;
  path: string;
  folders: Folder[];
  files: FileView[];
}

export type Row = { key: string; depth: number } & ({ folder: Folder; open: boolean } | { file: FileView });

function squeezed(folder: Folder): Folder {
  const folders = folder.folders.map(squeezed);
  const [only] = folders;
  const isChain = folder.path && only && folders.length === 1 && folder.files.length === 0;
  return isChain ? { ...only, name: `${folder.name}/${only.name}` } : { ...folder, folders };
}

export function treeOf(files: readonly FileView[]): Folder {
  const folders = new Map<string, Folder>([['', { name: '', path: '', folders: [], files: [] }]]);
  const parentOf = (path: string): Folder => folderAt(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
  const folderAt = (path: string): Folder => {
    let folder = folders.get(path);
    if (!folder) {
      folder = { name: path.slice(path.lastIndexOf('/') + 1), path, folders: [], files: [] };
      folders.set(path, folder);
      parentOf(path).folders.push(folder);
    }
    return folder;
  };
  for (const file of files) parentOf(file.path).files.push(file);
  return squeezed(folderAt(''));
}

/** What shows of the tree, from top to bottom. */
export function rowsOf({ folders, files }: Folder, isOpen: (path: string) => boolean, depth = 0): Row[] {
  return [
    ...folders.flatMap((folder): Row[] => {
      const open = isOpen(folder.path);
      return [{ key: `${folder.path}/`, depth, folder, open }, ...(open ? rowsOf(folder, isOpen, depth + 1) : [])];
    }),
    ...files.map((file) => ({ key: file.id, depth, file })),
  ];
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
