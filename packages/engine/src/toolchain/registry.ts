import { hash } from 'node:crypto';
import { Downloader, type FetchOptions } from './download.ts';
import { readNpmSettings } from './npm-settings.ts';
import { TOOLCHAIN } from './pin.ts';

const SUBJECT = {
  what: 'The Rust toolchain',
  action: "Check the network, and the registry and proxy in npm's configuration, then try again.",
};

/** The pinned tarball, from the registry and through the proxy that the user's npm configuration names. */
export async function downloadTarball({ onProgress, signal }: FetchOptions): Promise<Buffer> {
  const settings = await readNpmSettings(TOOLCHAIN.scope);
  const url = new URL(TOOLCHAIN.tarballPath, settings.registry);
  const downloader = new Downloader(settings, SUBJECT, signal);
  try {
    return await downloader.get({
      url,
      headers: settings.authorization(url),
      maxBytes: TOOLCHAIN.tarballBytes,
      matches: (bytes) => hash('sha512', bytes, 'base64') === TOOLCHAIN.tarballSha512,
      onBytes: (loaded) => onProgress?.(loaded, TOOLCHAIN.tarballBytes),
    });
  } finally {
    await downloader.close();
  }
}
