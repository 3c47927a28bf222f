import { createHash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { CrabrixError } from '@crabrix/protocol';
import { EnvHttpProxyAgent, fetch, type RequestInit } from 'undici';
import { readNpmSettings } from './npm-settings.ts';
import { TOOLCHAIN } from './pin.ts';

const ATTEMPTS = 3;
const SILENCE_MS = 60_000;

export interface FetchOptions {
  onProgress?(loaded: number, total: number): void;
  signal?: AbortSignal;
}

/** The pinned tarball, from the registry and through the proxy that the user's npm configuration names. */
export async function downloadTarball(options: FetchOptions): Promise<Buffer> {
  const { registry, authorization, proxies, tls } = await readNpmSettings(TOOLCHAIN.scope);
  const url = new URL(TOOLCHAIN.tarballPath, registry);
  const headers = authorization(url);
  const dispatcher = new EnvHttpProxyAgent({
    ...proxies,
    connect: tls,
    requestTls: tls,
    headersTimeout: SILENCE_MS,
    bodyTimeout: SILENCE_MS,
  });
  try {
    for (let attempt = 1; ; attempt++) {
      try {
        return await download(url, { dispatcher, headers }, options);
      } catch (error) {
        options.signal?.throwIfAborted();
        if (attempt === ATTEMPTS) throw unavailable(url, error as Error);
        await setTimeout(attempt * 250, undefined, options);
      }
    }
  } finally {
    await dispatcher.destroy();
  }
}

async function download(url: URL, request: RequestInit, { onProgress, signal }: FetchOptions): Promise<Buffer> {
  const response = await fetch(url.origin + url.pathname, { ...request, signal });
  if (!response.ok || !response.body) throw new Error(`it answered ${response.status}`);
  const tarball = Buffer.allocUnsafe(TOOLCHAIN.tarballBytes);
  const hash = createHash('sha512');
  let loaded = 0;
  for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
    if (loaded + chunk.length > tarball.length) throw new Error('it sent more than the pinned size');
    tarball.set(chunk, loaded);
    hash.update(chunk);
    if ((loaded + chunk.length) >> 20 > loaded >> 20) onProgress?.(loaded + chunk.length, tarball.length);
    loaded += chunk.length;
  }
  if (hash.digest('base64') !== TOOLCHAIN.tarballSha512) throw new Error('what it sent does not match the pinned hash');
  onProgress?.(loaded, loaded);
  return tarball;
}

function unavailable(url: URL, cause: Error): CrabrixError {
  const reason = cause.cause instanceof Error ? cause.cause.message : cause.message;
  return new CrabrixError(
    'RUNTIME_UNAVAILABLE',
    `The Rust toolchain could not be fetched from ${url.host}: ${reason}.`,
    {
      cause,
      action: "Check the network, and the registry and proxy in npm's configuration, then try again.",
    },
  );
}
