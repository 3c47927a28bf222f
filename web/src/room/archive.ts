import type { ProjectView } from '@crabrix/project';
import { crateName, MANIFEST, manifestFor } from '@crabrix/project/cargo';
import { planSave } from '@crabrix/project/folder';
import { strToU8, type Zippable, zipSync } from 'fflate';
import { offerFile } from '../ui/offer-file.ts';
import { notify } from '../ui/toasts.tsx';

/** Unzipping keeps a file's mode only if the entry says that it was made on Unix. */
const UNIX = 3;

/** Every file byte for byte, in one folder. `notes` say what had to go under another name. */
export function archiveOf(view: ProjectView): { zip: Uint8Array<ArrayBuffer>; notes: string[] } {
  const { files, notes } = planSave(view.files);
  const entries: Zippable = {};
  const add = (path: string, data: Uint8Array, executable: boolean) => {
    const attrs = (executable ? 0o100755 : 0o100644) << 16;
    entries[`${crateName(view.name)}/${path}`] = [data, { os: UNIX, attrs }];
  };
  for (const { path, file } of files) add(path, file.data(), file.executable);
  const manifest = manifestFor(view);
  if (manifest) add(MANIFEST, strToU8(manifest), false);
  return { zip: zipSync(entries) as Uint8Array<ArrayBuffer>, notes };
}

/** Needs no network once the files are loaded, so it works after the room or the relay has gone. */
export function download(view: ProjectView): void {
  const { zip, notes } = archiveOf(view);
  offerFile(`${crateName(view.name)}.zip`, new Blob([zip], { type: 'application/zip' }));
  if (notes.length > 0) notify({ text: notes.join(' '), problem: true });
}
