import { open } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { CrabrixError } from '@crabrix/protocol';
import { CRATES } from '../crates/asset.ts';
import { type Asset, type CacheOptions, COMPILER } from './cache.ts';
import { type EncodedBundle, type Encoding, encodeAsset } from './encodings.ts';
import { TOOLCHAIN, type ToolchainStatus } from './pin.ts';

/** How long a failure is reported before a request tries again, so that visitors cannot hammer the registry. */
const FAILURE_MS = 3000;

interface Preparation {
  status: ToolchainStatus;
  bundle: Promise<EncodedBundle | undefined>;
}

/** Answers `…/status`, which starts the fetch and tells how far it is, and `…/<name of an asset>`. */
export function createToolchainHandler(
  options: CacheOptions = {},
): (req: IncomingMessage, res: ServerResponse) => void {
  const preparations = new Map<string, Preparation>();
  let queue: Promise<unknown> = Promise.resolve();

  function prepare(asset: Asset, encoding: Encoding): Preparation {
    const key = `${asset.name}.${encoding}`;
    const onProgress = (loaded: number, total: number) => {
      preparation.status = { state: 'fetching', loaded, total };
    };
    const preparation: Preparation = preparations.get(key) ?? {
      status: { state: 'fetching', loaded: 0, total: TOOLCHAIN.tarballBytes },
      // One after the other, so that a second encoding finds the first one's download.
      bundle: queue.then(async () => {
        try {
          const bundle = await encodeAsset(asset, encoding, { ...options, onProgress });
          preparation.status = { state: 'ready', transferBytes: bundle.bytes };
          return bundle;
        } catch (error) {
          // A file system's error would show the operator's paths to visitors.
          const message =
            error instanceof CrabrixError ? error.message : `The relay could not store the ${asset.title}.`;
          preparation.status = { state: 'failed', message };
          setTimeout(() => preparations.delete(key), FAILURE_MS).unref();
          return undefined;
        }
      }),
    };
    if (!preparations.has(key)) queue = preparation.bundle;
    preparations.set(key, preparation);
    return preparation;
  }

  async function serve(req: IncomingMessage, res: ServerResponse, asset: Asset, encoding: Encoding): Promise<void> {
    const preparation = prepare(asset, encoding);
    const bundle = await preparation.bundle;
    if (!bundle) return answer(res, 503, preparation.status);
    const file = await open(bundle.path).catch(() => undefined);
    if (!file) {
      // The cache was cleared under a running relay.
      preparations.delete(`${asset.name}.${encoding}`);
      return answer(res, 503, prepare(asset, encoding).status);
    }
    res.writeHead(200, {
      'content-type': 'application/octet-stream',
      'content-encoding': encoding,
      'content-length': bundle.bytes,
      'cache-control': 'public, max-age=31536000, immutable',
      vary: 'accept-encoding',
    });
    if (req.method === 'GET') return pipeline(file.createReadStream(), res);
    res.end();
    await file.close();
  }

  return (req, res) => {
    const name = req.url?.split('?')[0]?.split('/').pop();
    const asset = [COMPILER, CRATES].find((each) => each.name === name);
    const encoding = /\bbr\b(?!;q=0(\.0*)?\s*(,|$))/.test(String(req.headers['accept-encoding'])) ? 'br' : 'gzip';
    if (req.method !== 'GET' && req.method !== 'HEAD') res.writeHead(405, { allow: 'GET, HEAD' }).end();
    else if (name === 'status') answer(res, 200, prepare(COMPILER, encoding).status);
    else if (asset) serve(req, res, asset, encoding).catch(() => res.destroy());
    else res.writeHead(404).end();
  };
}

function answer(res: ServerResponse, code: number, status: ToolchainStatus): void {
  res.writeHead(code, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(JSON.stringify(status));
}
