import { setTimeout } from 'node:timers/promises';
import { CrabrixError } from '@crabrix/protocol';
import { EnvHttpProxyAgent, fetch } from 'undici';
import type { NpmSettings } from './npm-settings.ts';

const ATTEMPTS = 3;
const SILENCE_MS = 60_000;

export interface FetchOptions {
  onProgress?(loaded: number, total: number): void;
  signal?: AbortSignal;
}

export interface Download {
  url: URL;
  headers?: Record<string, string>;
  maxBytes: number;
  matches(bytes: Buffer): boolean;
  onBytes?(loaded: number): void;
}

/** Downloads from one registry. What is cut or corrupt is tried again, and never returned. */
export class Downloader {
  readonly #dispatcher: EnvHttpProxyAgent;
  readonly #subject: { what: string; action: string };
  readonly #signal?: AbortSignal;

  constructor(
    { proxies, tls }: Pick<NpmSettings, 'proxies' | 'tls'>,
    subject: { what: string; action: string },
    signal?: AbortSignal,
  ) {
    this.#dispatcher = new EnvHttpProxyAgent({
      ...proxies,
      connect: tls,
      requestTls: tls,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
    this.#subject = subject;
    this.#signal = signal;
  }

  async get(download: Download): Promise<Buffer> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#attempt(download);
      } catch (error) {
        this.#signal?.throwIfAborted();
        if (attempt === ATTEMPTS) throw this.#unavailable(download.url, error as Error);
        await setTimeout(attempt * 250, undefined, { signal: this.#signal });
      }
    }
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }

  async #attempt({ url, headers, maxBytes, matches, onBytes }: Download): Promise<Buffer> {
    const request = { dispatcher: this.#dispatcher, headers, signal: this.#signal };
    const response = await fetch(url.origin + url.pathname + url.search, request);
    if (!response.ok || !response.body) throw new Error(`it answered ${response.status}`);
    const bytes = Buffer.allocUnsafe(maxBytes);
    let loaded = 0;
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      if (loaded + chunk.length > maxBytes) throw new Error('it sent more than the pinned size');
      bytes.set(chunk, loaded);
      if ((loaded + chunk.length) >> 20 > loaded >> 20) onBytes?.(loaded + chunk.length);
      loaded += chunk.length;
    }
    if (!matches(bytes.subarray(0, loaded))) throw new Error('what it sent does not match the pinned hash');
    onBytes?.(loaded);
    return bytes.subarray(0, loaded);
  }

  #unavailable(url: URL, cause: Error): CrabrixError {
    const { what, action } = this.#subject;
    const reason = cause.cause instanceof Error ? cause.cause.message : cause.message;
    return new CrabrixError('RUNTIME_UNAVAILABLE', `${what} could not be fetched from ${url.host}: ${reason}.`, {
      cause,
      action,
    });
  }
}
