export interface Folder<File> {
  /** Several levels, such as `a/b`, where each holds nothing but the next. */
  name: string;
  path: string;
  folders: Folder<File>[];
  files: File[];
}

export type Row<File> = { depth: number } & ({ folder: Folder<File>; open: boolean } | { file: File });

function squeezed<File>(folder: Folder<File>): Folder<File> {
  const folders = folder.folders.map(squeezed);
  const [only] = folders;
  const isChain = folder.path && only && folders.length === 1 && folder.files.length === 0;
  return isChain ? { ...only, name: `${folder.name}/${only.name}` } : { ...folder, folders };
}

export function treeOf<File extends { path: string }>(files: readonly File[]): Folder<File> {
  const folders = new Map<string, Folder<File>>([['', { name: '', path: '', folders: [], files: [] }]]);
  const parentOf = (path: string): Folder<File> => folderAt(path.slice(0, Math.max(0, path.lastIndexOf('/'))));
  const folderAt = (path: string): Folder<File> => {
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
export function rowsOf<File>(
  { folders, files }: Folder<File>,
  isOpen: (path: string) => boolean,
  depth = 0,
): Row<File>[] {
  return [
    ...folders.flatMap((folder): Row<File>[] => {
      const open = isOpen(folder.path);
      return [{ depth, folder, open }, ...(open ? rowsOf(folder, isOpen, depth + 1) : [])];
    }),
    ...files.map((file) => ({ depth, file })),
  ];
}

export function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}
