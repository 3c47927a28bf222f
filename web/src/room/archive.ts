import type { ProjectView } from '@crabrix/project';
import { strToU8, zipSync } from 'fflate';
import { parse, stringify } from 'smol-toml';

type Manifest = { package?: Record<string, unknown>; bin?: { path?: string }[]; lib?: { path?: string } };

/** Names that Cargo refuses for a package or a binary. */
const RESERVED = /^(\d|(build|deps|examples|incremental|test|std|core|alloc)$)/;

export function crateName(name: string): string {
  const words =
    name
      .normalize('NFKD')
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-') ?? 'room';
  return RESERVED.test(words) ? `room-${words}` : words;
}

function readManifest(text = ''): Manifest {
  try {
    return parse(text);
  } catch {
    return {};
  }
}

/** The room's files, with a Cargo.toml that builds what the room runs. One that had to change is kept beside it. */
export function cargoFiles({ name, edition, entryFile, files }: ProjectView): Record<string, string> {
  const texts = Object.fromEntries(files.map(({ path, text }) => [path, text]));
  const original = texts['Cargo.toml'];
  const manifest = readManifest(original);
  const isLibrary = /(^|\/)lib\.rs$/.test(entryFile ?? '');
  const root = isLibrary ? (manifest.lib?.path ?? 'src/lib.rs') : (manifest.bin?.[0]?.path ?? 'src/main.rs');
  const hasEntry = !entryFile || root === entryFile;
  if (manifest.package?.edition === edition && hasEntry) return texts;

  const settings: Manifest['package'] = { name: crateName(name), version: '0.1.0', ...manifest.package, edition };
  const target = isLibrary ? { lib: { path: entryFile } } : { bin: [{ name: settings.name, path: entryFile }] };
  if (!hasEntry) settings.autobins = false;
  // An empty workspace keeps Cargo from looking for one above the folder.
  const fitted = { ...manifest, package: settings, ...(!hasEntry && target), workspace: {} };
  return { ...texts, ...(original && { 'Cargo.toml.orig': original }), 'Cargo.toml': stringify(fitted) };
}

/** Needs no network, so it works after the room or the relay has gone. */
export function download(view: ProjectView): void {
  const folder = crateName(view.name);
  const entries = Object.entries(cargoFiles(view)).map(([path, text]) => [`${folder}/${path}`, strToU8(text)]);
  const zip = zipSync(Object.fromEntries(entries)) as Uint8Array<ArrayBuffer>;
  const href = URL.createObjectURL(new Blob([zip], { type: 'application/zip' }));
  Object.assign(document.createElement('a'), { href, download: `${folder}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
