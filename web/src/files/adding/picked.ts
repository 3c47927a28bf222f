/** What the browser hands over, from a drop or from its file chooser. */
export type Picked = { dropped: FileSystemEntry[] } | { chosen: File[] };

/** Call it during the drop event: the browser empties the transfer afterwards. */
export function droppedFiles(transfer: DataTransfer): Picked {
  return { dropped: [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []) };
}

/** Opens the browser's file chooser. */
export function chooseFiles(what: 'files' | 'folder', use: (picked: Picked) => void): void {
  const input = document.createElement('input');
  Object.assign(input, { type: 'file', multiple: true, webkitdirectory: what === 'folder' });
  input.onchange = () => use({ chosen: [...(input.files ?? [])] });
  input.click();
}
