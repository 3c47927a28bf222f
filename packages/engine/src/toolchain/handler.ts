import { open } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { CrabrixError } from '@crabrix/protocol';
import type { CacheOptions } from './cache.ts';
import { type EncodedBundle, type Encoding, encodeBundle } from './encodings.ts';
import { BUNDLE_NAME, TOOLCHAIN, type ToolchainStatus } from './pin.ts';

/** How long a failure is reported before a request tries again, so that visitors cannot hammer the registry. */
const FAILURE_MS = 3000;

interface Preparation {
  status: ToolchainStatus;
  bundle: Promise<EncodedBundle | undefined>;
}

/** Answers `…/status`, which starts the fetch and tells how far it is, and `…/<bundle name>`. */
export function createToolchainHandler(
  options: CacheOptions = {},
): (req: IncomingMessage, res: ServerResponse) => void {
  const preparations = new Map<Encoding, Preparation>();
  let queue: Promise<unknown> = Promise.resolve();

  function prepare(encoding: Encoding): Preparation {
    const onProgress = (loaded: number, total: number) => {
      preparation.status = { state: 'fetching', loaded, total };
    };
    const preparation: Preparation = preparations.get(encoding) ?? {
      status: { state: 'fetching', loaded: 0, total: TOOLCHAIN.tarballBytes },
      // One after the other, so that a second encoding finds the first one's download.
      bundle: queue.then(async () => {
        try {
          const bundle = await encodeBundle(encoding, { ...options, onProgress });
          preparation.status = { state: 'ready', transferBytes: bundle.bytes };
          return bundle;
        } catch (error) {
          // A file system's error would show the operator's paths to visitors.
          const message =
            error instanceof CrabrixError ? error.message : 'The relay could not store the Rust toolchain.';
          preparation.status = { state: 'failed', message };
          setTimeout(() => preparations.delete(encoding), FAILURE_MS).unref();
          return undefined;
        }
      }),
    };
    if (!preparations.has(encoding)) queue = preparation.bundle;
    preparations.set(encoding, preparation);
    return preparation;
  }

  async function serve(req: IncomingMessage, res: ServerResponse, encoding: Encoding): Promise<void> {
    const preparation = prepare(encoding);
    const bundle = await preparation.bundle;
    if (!bundle) return answer(res, 503, preparation.status);
    const file = await open(bundle.path).catch(() => undefined);
    if (!file) {
      // The cache was cleared under a running relay.
      preparations.delete(encoding);
      return answer(res, 503, prepare(encoding).status);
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
    const encoding = /\bbr\b(?!;q=0(\.0*)?\s*(,|$))/.test(String(req.headers['accept-encoding'])) ? 'br' : 'gzip';
    if (req.method !== 'GET' && req.method !== 'HEAD') res.writeHead(405, { allow: 'GET, HEAD' }).end();
    else if (name === 'status') answer(res, 200, prepare(encoding).status);
    else if (name === BUNDLE_NAME) serve(req, res, encoding).catch(() => res.destroy());
    else res.writeHead(404).end();
  };
}

function answer(res: ServerResponse, code: number, status: ToolchainStatus): void {
  res.writeHead(code, { 'content-type': 'application/json', 'cache-control': 'no-store' }).end(JSON.stringify(status));
}
