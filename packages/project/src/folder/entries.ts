export interface OpenedFile {
  size: number;
  executable?: boolean;
  read(): Promise<Uint8Array>;
}

/** One name in a folder. Nothing is opened or listed unless it may be shared. */
export type FolderEntry =
  | { name: string; kind: 'file'; open(): Promise<OpenedFile> }
  | { name: string; kind: 'folder'; list(): Promise<FolderEntry[]> }
  /** A symbolic link leads to a path from the top folder, or else has a reason why it leads nowhere. */
  | { name: string; kind: 'link'; follow(): Promise<{ path: string } | { reason: string }> }
  | { name: string; kind: 'other'; reason: string };

export interface Skipped {
  /** A folder's ends in a slash. */
  path: string;
  /** A clause. */
  reason: string;
}

/** What Git says about paths from the top folder. */
export interface Repository {
  /** For a folder: whether it holds a tracked file. */
  tracks(path: string): boolean;
  /** Whether a tracked file is missing on purpose, if it is missing. */
  skips(path: string): boolean;
  /** The ignore file that matches the path, which need not exist. */
  ignoredBy(path: string): Promise<string | undefined>;
}

/** The top of the tree that a flat list of files makes. */
export function treeOf(files: readonly (OpenedFile & { path: string })[], prefix = ''): FolderEntry[] {
  const entries: FolderEntry[] = [];
  const folders = new Map<string, (typeof files)[number][]>();
  for (const file of files) {
    const [name = '', below] = file.path.slice(prefix.length).split('/', 2);
    if (below === undefined) entries.push({ name, kind: 'file', open: async () => file });
    else if (!folders.get(name)?.push(file)) folders.set(name, [file]);
  }
  for (const [name, inside] of folders) {
    entries.push({ name, kind: 'folder', list: async () => treeOf(inside, `${prefix}${name}/`) });
  }
  return entries;
}
