import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RelayOptions } from '@crabrix/relay';
import type { Crabrix, FolderEvent, FolderOptions } from '@crabrix/sdk';
import { onTestFinished, vi } from 'vitest';
import { writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { joined, newClient, startRelay } from '../support/rooms.ts';

type Files = Record<string, string | Uint8Array>;

export const LIB = ['one', 'two', 'three', 'four', 'five'].map((name) => `pub fn ${name}() {}\n`).join('');
export const MANIFEST = '[package]\nname = "demo"\nversion = "0.1.0"\nedition = "2021"\n';
export const CRATE = { 'Cargo.toml': MANIFEST, 'src/lib.rs': LIB };

/** A folder on disk, and what a person does in it. */
export class WorkFolder {
  readonly events: FolderEvent[] = [];

  constructor(readonly path = scratchFolder()) {}

  at = (path: string) => join(this.path, path);
  has = (path: string) => existsSync(this.at(path));
  read = (path: string) => (this.has(path) ? readFileSync(this.at(path), 'utf8') : undefined);
  write = (files: Files) => writeTree(this.path, files);
  rename = (from: string, to: string) => renameSync(this.at(from), this.at(to));
  told = (kind: FolderEvent['kind']) =>
    this.events.filter((event) => event.kind === kind).map(({ message }) => message);

  /** As most editors save. */
  saveByRename(path: string, text: string) {
    writeFileSync(this.at(`${path}.tmp`), text);
    this.rename(`${path}.tmp`, path);
  }

  git(...args: string[]) {
    // Newer versions of Git would go on working in the background.
    const settings = ['user.name=Test', 'user.email=test@example.com', 'maintenance.auto=false'];
    return execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: this.path,
      encoding: 'utf8',
      stdio: 'pipe',
    });
  }

  commitAll() {
    if (!this.has('.git')) this.git('init', '-q', '-b', 'main');
    this.git('add', '-A');
    this.git('commit', '-qm', 'Commit');
    return this;
  }

  client(name: string, relay?: string) {
    const client = newClient({ name, relay });
    client.on('folder', (event) => this.events.push(event));
    return client;
  }

  async join(link: string, options: FolderOptions = {}) {
    const client = this.client('Joiner');
    await client.connect(link, { folder: this.path, ...options });
    return client;
  }
}

export function folderWith(files: Files) {
  const folder = new WorkFolder();
  folder.write(files);
  return folder;
}

export function useScratchHome() {
  const home = scratchFolder();
  vi.stubEnv('CRABRIX_HOME', home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return home;
}

export async function textIn(client: Crabrix, path: string) {
  return (await client.snapshot()).document.files[path];
}

/** Starts again if one of a folder's own commits lands between reading the revision and writing. */
async function onLatest(write: () => Promise<unknown>): Promise<void> {
  await write().catch((error) => (error.code === 'REVISION_CONFLICT' ? onLatest(write) : Promise.reject(error)));
}

export async function put(client: Crabrix, files: Record<string, string | null>) {
  const changes = Object.entries(files).map(([path, text]) => ({ path, text }));
  await onLatest(async () => client.apply({ expectedRevision: (await client.status()).revision, changes }));
}

export async function move(client: Crabrix, from: string, path: string) {
  const operations = [{ kind: 'move', file: { path: from }, path } as const];
  await onLatest(async () => {
    const { planHash, revision } = await client.planChanges(operations);
    await client.applyOperations({ operations, planHash, expectedRevision: revision, operationId: `${from} ${path}` });
  });
}

/** A host whose folder is in step with a new room, and a guest in that room who has no folder. */
export async function startPair(
  given: Files | WorkFolder = CRATE,
  options: FolderOptions = {},
  relayOptions: RelayOptions = {},
) {
  const home = useScratchHome();
  const folder = given instanceof WorkFolder ? given : folderWith(given);
  const relay = await startRelay(relayOptions);
  const host = folder.client('Host', relay.url);
  const created = await host.create({ folder: folder.path, ...options });
  const guest = await joined(created.link, 'Guest');
  /** The guest writes, and the folder takes in what it may. */
  const offer = async (files: Record<string, string | null>) => {
    await put(guest, files);
    await host.syncFolder();
  };
  /** The host saves, and the room takes it in. */
  const save = async (files: Files) => {
    folder.write(files);
    await host.syncFolder();
  };
  const held = async () => Object.fromEntries((await host.heldFiles()).map(({ path, reason }) => [path, reason]));
  return { home, folder, relay, host, guest, created, link: created.link, offer, save, held };
}
