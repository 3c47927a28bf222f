import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isTable } from '@crabrix/project/cargo';
import { CrabrixError } from '@crabrix/protocol';
import { PackageURL, UrlConverter } from '@socketregistry/packageurl-js';
import pLimit from 'p-limit';
import { parseToml } from '../cargo/config.ts';
import { Downloader, type FetchOptions } from '../toolchain/download.ts';
import { readNpmSettings } from '../toolchain/npm-settings.ts';
import { TOOLCHAIN } from '../toolchain/pin.ts';
import { PINS, type Pin } from './set.ts';

const MAX_CRATE_BYTES = 2 << 20;
const CONNECTIONS = 6;
const HEADERS = { 'user-agent': 'crabrix' };

const SUBJECT = {
  what: 'The crates',
  action: "Check the network, the mirror in Cargo's configuration and the proxy in npm's, then try again.",
};

/** Each pin's `.crate` file. The proxy and certificates are npm's, as for the toolchain, since Cargo may be absent. */
export async function downloadCrates({ onProgress, signal }: FetchOptions): Promise<Map<Pin, Buffer>> {
  const mirror = await configuredMirror();
  const downloader = new Downloader(await readNpmSettings(TOOLCHAIN.scope), SUBJECT, signal);
  const inTurn = pLimit(CONNECTIONS);
  const crates = new Map<Pin, Buffer>();
  try {
    const template = mirror && (await downloadTemplate(mirror, downloader));
    const download = async (pin: Pin) => {
      const url = new URL(template ? fill(template, pin) : publishedAddress(pin));
      const matches = (bytes: Buffer) => hash('sha256', bytes) === pin.checksum;
      crates.set(pin, await downloader.get({ url, headers: HEADERS, maxBytes: MAX_CRATE_BYTES, matches }));
      onProgress?.(crates.size, PINS.length);
    };
    await Promise.all(PINS.map((pin) => inTurn(download, pin)));
    return crates;
  } finally {
    inTurn.clearQueue();
    await downloader.close();
  }
}

export function publishedAddress({ name, version }: Pin): string {
  return UrlConverter.toDownloadUrl(PackageURL.fromString(`pkg:cargo/${name}@${version}`))?.url ?? '';
}

/** The index that replaces crates.io in the user's own Cargo configuration. */
async function configuredMirror(): Promise<URL | undefined> {
  const home = process.env.CARGO_HOME || join(homedir(), '.cargo');
  const read = (name: string) => readFile(join(home, name), 'utf8');
  const text = await read('config').catch(() => read('config.toml').catch(() => ''));
  const config = parseToml(text);
  const at = (...keys: string[]) =>
    keys.reduce<unknown>((value, key) => (isTable(value) ? value[key] : undefined), config);
  const chain = new Set(['crates-io']);
  for (const name of chain) chain.add(String(at('source', name, 'replace-with') ?? name));
  const name = [...chain].pop() as string;
  if (config && name === 'crates-io') return undefined;
  const address = /^sparse\+(https?:.*?)\/?$/.exec(
    String(at('source', name, 'registry') ?? at('registries', name, 'index')),
  )?.[1];
  if (address && URL.canParse(address)) return new URL(`${address}/`);
  // Going to the public registry instead would be against what the user chose.
  const fault = config ? `replaces crates.io with ${name}, which is not a sparse registry` : 'is not valid TOML';
  throw new CrabrixError('RUNTIME_UNAVAILABLE', `The crates could not be fetched: Cargo's configuration ${fault}.`, {
    action: 'Correct it, or copy the toolchain folder from a machine that has run `crabrix relay fetch-toolchain`.',
  });
}

async function downloadTemplate(index: URL, downloader: Downloader): Promise<string> {
  const template = (bytes: Buffer): unknown => JSON.parse(String(bytes)).dl;
  const matches = (bytes: Buffer) => typeof template(bytes) === 'string';
  return template(
    await downloader.get({ url: new URL('config.json', index), headers: HEADERS, maxBytes: 1 << 16, matches }),
  ) as string;
}

/** As the registry protocol has it. */
function fill(template: string, { name, version, checksum }: Pin): string {
  const prefix =
    name.length < 3 ? `${name.length}` : name.length === 3 ? `3/${name[0]}` : `${name.slice(0, 2)}/${name.slice(2, 4)}`;
  const markers: Record<string, string> = {
    crate: name,
    version,
    prefix,
    lowerprefix: prefix.toLowerCase(),
    'sha256-checksum': checksum,
  };
  const filled = template.replace(/\{([\w-]+)\}/g, (whole, marker) => markers[marker] ?? whole);
  return filled === template ? `${template.replace(/\/$/, '')}/${name}/${version}/download` : filled;
}
