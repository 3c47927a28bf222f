import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import zlib from 'node:zlib';
import { hasSha256 } from './bundle.ts';
import { type Asset, assetPath, type CacheOptions, loadAsset, writeAtomically } from './cache.ts';
import type { FetchOptions } from './download.ts';
import { markUsed } from './prune.ts';

const { BROTLI_PARAM_QUALITY, BROTLI_PARAM_LGWIN } = zlib.constants;
const chunkSize = 1 << 20;

const CODECS = {
  br: {
    encode: (bytes: Uint8Array) =>
      promisify(zlib.brotliCompress)(bytes, {
        chunkSize,
        params: { [BROTLI_PARAM_QUALITY]: 6, [BROTLI_PARAM_LGWIN]: 24 },
      }),
    decode: (bytes: Uint8Array) => promisify(zlib.brotliDecompress)(bytes, { chunkSize }),
  },
  gzip: {
    encode: (bytes: Uint8Array) => promisify(zlib.gzip)(bytes, { chunkSize }),
    decode: (bytes: Uint8Array) => promisify(zlib.gunzip)(bytes, { chunkSize }),
  },
};

export type Encoding = keyof typeof CODECS;

export const ENCODINGS = Object.keys(CODECS) as Encoding[];

export interface EncodedBundle {
  path: string;
  bytes: number;
}

/** An asset as browsers get it. Only a relay needs this, so a run in Node never waits for the compression. */
export async function encodeAsset(
  asset: Asset,
  encoding: Encoding,
  options: CacheOptions & FetchOptions,
): Promise<EncodedBundle> {
  const { encode, decode } = CODECS[encoding];
  const path = `${assetPath(asset, options)}.${encoding}`;
  await markUsed(path);
  const cachedBytes = await readFile(path)
    .then(async (cached) => ((await hasSha256(await decode(cached), asset.sha256)) ? cached.length : 0))
    .catch(() => 0);
  if (cachedBytes) return { path, bytes: cachedBytes };
  const encoded = await encode(await loadAsset(asset, options));
  await writeAtomically(path, encoded);
  return { path, bytes: encoded.length };
}
