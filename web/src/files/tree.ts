import type { FileView } from '@crabrix/project';

export interface Folder {
  /** Several levels, such as `a/b`, where each holds nothing but the next. */
  name: string;
  path: string;
  folders: Folder[];
  files: FileView[];
}

export function treeOf(all: readonly FileView[], path = '', name = ''): Folder {
  const prefix = path && `${path}/`;
  const inside = all.filter((file) => file.path.startsWith(prefix));
  const files = inside.filter((file) => !file.path.includes('/', prefix.length));
  const deeper = inside.filter((file) => !files.includes(file));
  const names = new Set(deeper.map((file) => file.path.slice(prefix.length, file.path.indexOf('/', prefix.length))));
  const folders = [...names].map((child) => treeOf(deeper, prefix + child, child));
  const [only] = folders;
  if (path && only && folders.length === 1 && files.length === 0) return { ...only, name: `${name}/${only.name}` };
  return { name, path, folders, files };
}
