import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Published {
  name: string;
  version: string;
  features: string[];
  hasBuildScript: boolean;
  tarball: Buffer;
}

/** The crates that this folder's Cargo.lock names for the engine's platform, as the machine's Cargo downloads them. */
export function publishedCrates(): Published[] {
  const cwd = dirname(fileURLToPath(import.meta.url));
  const args = ['metadata', '--locked', '--format-version=1', '--filter-platform=x86_64-unknown-linux-gnu'];
  const { packages } = JSON.parse(execFileSync('cargo', args, { cwd, encoding: 'utf8', maxBuffer: 1 << 26 }));
  return packages
    .filter(({ source }: any) => source)
    .map(({ name, version, features, targets, manifest_path }: any) => ({
      name,
      version,
      features: Object.keys(features),
      hasBuildScript: targets.some(({ kind }: any) => kind[0] === 'custom-build'),
      tarball: readFileSync(`${dirname(manifest_path).replace(/([/\\]registry[/\\])src(?=[/\\])/, '$1cache')}.crate`),
    }));
}
