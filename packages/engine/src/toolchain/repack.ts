import { basename } from 'node:path/posix';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGunzip, gunzip } from 'node:zlib';
import { Parser } from 'tar/parse';
import { metadataLibrary, readArchive, writeArchive } from './archive.ts';
import { COMPILER_MEMBER } from './bundle.ts';
import { patchCompiler, patchMetadata } from './patches.ts';

const CHUNKS = { chunkSize: 1 << 20 };
const NEEDED = /\.wasm\.gz$|\/lib(?!proc_macro|sysroot)[^/]*\.rlib\.gz$/;

/** From the npm tarball to the bundle: the patched compiler, and each library without its machine code. */
export async function repack(tarball: Buffer): Promise<Uint8Array<ArrayBuffer>> {
  const members: Promise<[string, Uint8Array]>[] = [];
  const parser = new Parser({
    filter: (path) => NEEDED.test(path),
    onReadEntry: (entry) => members.push(entry.concat().then((bytes) => convert(basename(entry.path, '.gz'), bytes))),
  });
  await pipeline(Readable.from([tarball]), createGunzip(CHUNKS), parser);
  return writeArchive(new Map(await Promise.all(members)));
}

async function convert(name: string, compressed: Buffer): Promise<[string, Uint8Array]> {
  const bytes = await promisify(gunzip)(compressed, CHUNKS);
  if (name.endsWith('.wasm')) return [COMPILER_MEMBER, patchCompiler(bytes)];
  return [name, metadataLibrary(patchMetadata(readArchive(bytes).get('lib.rmeta') as Buffer))];
}
