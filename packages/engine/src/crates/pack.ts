import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { Parser } from 'tar/parse';
import { writeArchive } from '../toolchain/archive.ts';
import { withoutDetection } from './adaptations.ts';
import { folderOf, type Pin } from './set.ts';

/** Licences go along with the code, and a README may be a crate's documentation. */
const NEEDED = /^(Cargo\.toml|README\.md|(LICEN[CS]E|COPY|UNLICENSE)[^/]*|lib\.rs|src\/.*)$/;

/** From `.crate` files to the bundle, whose bytes depend on nothing else. */
export async function packCrates(crates: Map<Pin, Buffer>): Promise<Uint8Array<ArrayBuffer>> {
  const members: Promise<[string, Uint8Array]>[] = [];
  for (const [pin, tarball] of crates) {
    const inner = (path: string) => path.slice(path.indexOf('/') + 1);
    const convert = (path: string, bytes: Buffer): [string, Uint8Array] => [
      `${folderOf(pin)}/${inner(path)}`,
      path.endsWith('.rs') ? Buffer.from(withoutDetection(String(bytes))) : bytes,
    ];
    const parser = new Parser({
      filter: (path) => NEEDED.test(inner(path)),
      onReadEntry: (entry) => members.push(entry.concat().then((bytes) => convert(entry.path, bytes))),
    });
    await pipeline(Readable.from([tarball]), parser);
  }
  return writeArchive(new Map((await Promise.all(members)).sort(([a], [b]) => (a < b ? -1 : 1))));
}
