import { MANIFEST, type Package, readWorkspace } from '@crabrix/project/cargo';
import { type Members, readArchive } from '../toolchain/archive.ts';
import { BORROWED } from './adaptations.ts';
import pins from './pins.json' with { type: 'json' };

export interface Pin {
  name: string;
  version: string;
  /** Of its `.crate` file, as in a Cargo.lock. */
  checksum: string;
  /** So that a manifest can be checked without the download. */
  features: string[];
}

/** The crates that the wasm engine offers. `npm run crates` writes the list. */
export const PINS: Pin[] = pins.crates;

/** The one download that holds the sources of them all. */
export const CRATE_BUNDLE = { name: `crates-${pins.sha256.slice(0, 16)}.bin`, sha256: pins.sha256 };

/** Resolves to the verified bundle. */
export type CrateSource = (signal: AbortSignal, report: (done: number, total: number) => void) => Promise<Uint8Array>;

/** Where a device keeps the crates of the set that it has compiled. It may lose any of them, and never rejects. */
export interface LibraryStore {
  get(key: string): Promise<Uint8Array<ArrayBuffer> | undefined>;
  put(key: string, bytes: Uint8Array<ArrayBuffer>): Promise<void>;
}

/** Each set of features makes a library of its own. Past this many, the oldest go. */
export const MAX_STORED = 400;

export function folderOf({ name, version }: Pick<Pin, 'name' | 'version'>): string {
  return `registry/${name}-${version}`;
}

export interface PinnedCrate {
  pin: Pin;
  package: Package;
  files: Members;
  /** Whether it needs the `BORROWED` crate, which is not among its dependencies here. */
  borrows: boolean;
}

export class CrateSet {
  readonly #members: Members;
  readonly #crates = new Map<Pin, PinnedCrate>();

  constructor(bundle: Uint8Array) {
    this.#members = readArchive(bundle);
  }

  open(pin: Pin): PinnedCrate {
    const known = this.#crates.get(pin);
    if (known) return known;
    const folder = folderOf(pin);
    // Copies, since a view that is posted to a worker takes the whole bundle along.
    const own = [...this.#members].filter(([path]) => path.startsWith(`${folder}/`));
    const files: Members = new Map(own.map(([path, bytes]) => [path, new Uint8Array(bytes)]));
    const read = (path: string) => new TextDecoder().decode(files.get(path));
    const [found] = readWorkspace({ paths: files.keys(), read }, { folder })?.defaultMembers ?? [];
    if (!found) throw new Error(`The crates that were downloaded lack ${folder}/${MANIFEST}.`);
    const dependencies = found.dependencies.filter(({ name }) => name !== BORROWED);
    const borrows = found.dependencies.some(({ name, kind }) => name === BORROWED && kind === 'normal');
    const crate = { pin, package: { ...found, dependencies }, files, borrows };
    this.#crates.set(pin, crate);
    return crate;
  }
}
