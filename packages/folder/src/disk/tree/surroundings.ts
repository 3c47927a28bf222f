import { join } from 'node:path';
import { FolderReader, maxNames } from '@crabrix/project/folder';
import type { Limits } from '@crabrix/protocol';
import { entriesOf } from '../../read/entries.ts';
import { stampOf } from '../../read/files.ts';
import type { Pause } from '../pace.ts';

/** The rest of the workspace that a shared folder lies in. No event tells of it. */
export class Surroundings {
  /** From `top`: the files, and the folders that were not entered, each with its slash. The same set until it is listed again. */
  paths: ReadonlySet<string> = new Set();
  /** Of each entered folder, from before it was listed. A folder that the last listing discovered has none. */
  private stamps = new Map<string, unknown>();

  constructor(
    private readonly top: string,
    private readonly prefix: string,
    private readonly limits: Limits,
  ) {
    if (prefix) this.stamps.set('', undefined);
  }

  /** How many system calls a refresh takes while no name changes. */
  get size(): number {
    return this.stamps.size;
  }

  async refresh(pause?: Pause): Promise<void> {
    const { top, prefix } = this;
    const stamps = new Map<string, unknown>();
    for (const folder of this.stamps.keys()) {
      stamps.set(folder, stampOf(join(top, folder)) ?? 'gone');
      await pause?.();
    }
    if ([...stamps].every(([folder, stamp]) => stamp === this.stamps.get(folder))) return;
    const reader = new FolderReader(entriesOf(top), { exclude: [`/${prefix}`] });
    const { files, folders, skipped } = await reader.walk('', 10 * maxNames(this.limits), pause);
    this.paths = new Set([...files, ...skipped].map(({ path }) => path).filter((path) => path !== prefix));
    this.stamps = new Map(folders.map((folder) => [folder, stamps.get(folder)]));
  }
}
