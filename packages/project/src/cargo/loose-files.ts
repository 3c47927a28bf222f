import { stringify } from 'smol-toml';
import type { ProjectView } from '../document/view.ts';
import { MANIFEST } from './paths.ts';

/** Names that Cargo refuses for a package or a binary. */
const RESERVED = /^(\d|(build|deps|examples|incremental|test|std|core|alloc)$)/;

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
export function manifestFor({ name, edition, entryFile: path, files }: ProjectView): string | undefined {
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
