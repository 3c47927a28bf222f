import { createHash, randomUUID } from 'node:crypto';
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { crabrixHome } from '@crabrix/engine/home';
import type { ErrorData } from '@crabrix/protocol';
import { pruneBridges } from './prune.ts';

// The program at the head of bridge.js.gz. Go, Rust and the plugin all pipe that file to `node -` and read one line.

export interface PackedFile {
  path: string;
  sha256: string;
  encoding: 'utf8' | 'base64';
  data: string;
}

/** `node` is the real program, which the one on the PATH may only be a shim for. */
export type Unpacked = { result: { node: string; folder: string } } | { error: ErrorData };

const PRIVATE = 0o700;

export function sha256(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex');
}

function isIntact(path: string, file: PackedFile): boolean {
  return !!statSync(path, { throwIfNoEntry: false }) && sha256(readFileSync(path)) === file.sha256;
}

/**
 * Each file appears whole or not at all, and the folder itself never moves. So any number of programs can unpack or
 * repair it at once, while a relay that was started earlier goes on serving from it.
 */
function place(path: string, file: PackedFile): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: PRIVATE });
  try {
    writeFileSync(draft, file.data, { encoding: file.encoding, mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    // Windows refuses to replace a file that another program has just placed and opened.
    if (!isIntact(path, file)) throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  if (!isIntact(path, file)) throw new Error(`${file.path} does not match its hash`);
}

function privateCache(): string {
  const cache = join(crabrixHome(), 'bridge');
  mkdirSync(cache, { recursive: true, mode: PRIVATE });
  const { uid, mode } = statSync(cache);
  if (process.geteuid) {
    if (uid !== process.geteuid()) throw new Error(`${cache} belongs to another user`);
    if ((mode & 0o777) !== PRIVATE) chmodSync(cache, PRIVATE);
  }
  return cache;
}

function refusal(message: string, action: string): Unpacked {
  return { error: { code: 'BRIDGE_CLOSED', message, retryable: false, action } };
}

/** Makes sure that the cache holds exactly these bytes, in a folder named after them. */
export function unpack(files: PackedFile[]): Unpacked {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  if (!(major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19))) {
    return refusal(
      `Crabrix needs Node.js 20.19, or 22.12 or later, and found ${process.versions.node}.`,
      'Install a current Node.js and put it first on the PATH.',
    );
  }
  try {
    const name = sha256(files.map((file) => `${file.sha256} ${file.path}\n`).join('')).slice(0, 20);
    const folder = join(privateCache(), name);
    mkdirSync(folder, { recursive: true, mode: PRIVATE });
    utimesSync(folder, new Date(), new Date());
    for (const file of files) {
      const path = join(folder, file.path);
      if (!isIntact(path, file)) place(path, file);
    }
    pruneBridges(dirname(folder));
    return { result: { node: process.execPath, folder } };
  } catch (error) {
    return refusal(
      `Crabrix could not unpack itself: ${(error as Error).message}.`,
      'Set CRABRIX_HOME to a folder of your own that you can write to.',
    );
  }
}
