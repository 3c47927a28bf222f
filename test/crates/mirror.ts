import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CRATES } from '../../packages/engine/src/crates/asset.ts';
import { assetPath, loadAsset } from '../../packages/engine/src/toolchain/cache.ts';
import { publishedCrates } from './published.ts';

/** Runs `body` while this process's Cargo configuration names a mirror on loopback, which serves what Cargo downloaded. */
export async function withMirror<T>(
  body: (requests: string[]) => Promise<T>,
  alter: (tarball: Buffer, path: string) => Buffer = (tarball) => tarball,
): Promise<T> {
  const tarballs = new Map(
    publishedCrates().map(({ name, version, tarball }) => [`/files/${name}/${version}/download`, tarball]),
  );
  const requests: string[] = [];
  const server = createServer(({ url = '' }, res) => {
    requests.push(url);
    const tarball = tarballs.get(url);
    if (url === '/index/config.json') res.end(JSON.stringify({ dl: `${origin}/files` }));
    else if (tarball) res.end(alter(tarball, url));
    else res.writeHead(404).end();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const home = mkdtempSync(join(tmpdir(), 'crabrix-mirror-'));
  const config = `[source.crates-io]\nreplace-with = "near"\n[source.near]\nregistry = "sparse+${origin}/index/"`;
  writeFileSync(join(home, 'config.toml'), config);
  const before = process.env.CARGO_HOME;
  process.env.CARGO_HOME = home;
  try {
    return await body(requests);
  } finally {
    if (before === undefined) delete process.env.CARGO_HOME;
    else process.env.CARGO_HOME = before;
    server.close().closeAllConnections();
    rmSync(home, { recursive: true });
  }
}

/** Puts the crates' sources under `home`, so that no test goes to a registry for them by itself. */
export async function provideCrates(home: string): Promise<void> {
  if (!existsSync(assetPath(CRATES, { home }))) await withMirror(() => loadAsset(CRATES, { home }));
}
