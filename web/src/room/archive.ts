import type { ProjectView } from '@crabrix/project';
import { MANIFEST } from '@crabrix/project/cargo';
import { planSave } from '@crabrix/project/folder';
import { strToU8, type Zippable, zipSync } from 'fflate';
import { stringify } from 'smol-toml';
import { offerFile } from '../ui/offer-file.ts';
import { notify } from '../ui/toasts.tsx';

/** Names that Cargo refuses for a package or a binary. */
const RESERVED = /^(\d|(build|deps|examples|incremental|test|std|core|alloc)$)/;

/** Unzipping keeps a file's mode only if the entry says that it was made on Unix. */
const UNIX = 3;

export function crateName(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-') ?? 'room';
  return RESERVED.test(words) ? `room-${words}` : words;
}

/** A Cargo.toml that builds what a room without one runs: its entry, and nothing that Cargo would discover beside it. */
function manifestFor({ name, edition, entryFile: path, files }: ProjectView): string | undefined {
  if (!path || files.some((file) => file.path.toLowerCase() === MANIFEST.toLowerCase())) return undefined;
  const others = files.filter((file) => file.path !== path);
  const unwanted = (key: string, pattern: RegExp) => others.some((file) => pattern.test(file.path)) && { [key]: false };
  const settings = {
    name: crateName(name),
    version: '0.1.0',
    edition,
    ...unwanted('autobins', /^src\/(main\.rs$|bin\/)/),
    ...unwanted('autolib', /^src\/lib\.rs$/),
    ...(files.some((file) => file.path === 'build.rs') && { build: false }),
  };
  const target = /(^|\/)lib\.rs$/.test(path) ? { lib: { path } } : { bin: [{ name: settings.name, path }] };
  // An empty workspace keeps Cargo from looking for one above the folder.
  return stringify({ package: settings, ...(!/^src\/(main|lib)\.rs$/.test(path) && target), workspace: {} });
}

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
