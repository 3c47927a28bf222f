/** What the browser hands over, from a drop or from its file chooser. */
export type Picked = { dropped: FileSystemEntry[] } | { chosen: File[] };

/** Call it during the drop event: the browser empties the transfer afterwards. */
export function droppedFiles(transfer: DataTransfer): Picked {
  return { dropped: [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []) };
}

/** Kept here, or it could be collected as garbage while its chooser is open. */
const input = document.createElement('input');

/** Opens the browser's file chooser. */
export function chooseFiles(what: 'files' | 'folder', use: (picked: Picked) => void): void {
  Object.assign(input, { type: 'file', value: '', multiple: true, webkitdirectory: what === 'folder' });
  input.onchange = () => use({ chosen: [...(input.files ?? [])] });
  input.click();
}
