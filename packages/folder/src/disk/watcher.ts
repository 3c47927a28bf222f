import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';

/**
 * Watches each shared folder by itself, so that `target` costs nothing and a save by rename does not end the watch.
 * Events are only hints: a rescan finds whatever they miss.
 */
export class Watcher {
  private readonly watchers = new Map<string, FSWatcher | undefined>();
  private isClosed = false;

  constructor(
    private readonly root: string,
    private readonly changed: (path: string) => void,
  ) {}

  /** Each ends in a slash, and the top is empty. */
  get folders(): string[] {
    return [...this.watchers.keys()];
  }

  add(folder: string): void {
    this.remove(folder);
    if (this.isClosed) return;
    try {
      const watcher = watch(
        join(this.root, folder),
        (_event, name) => name && this.changed(folder + name.normalize('NFC')),
      );
      this.watchers.set(
        folder,
        watcher.on('error', () => watcher.close()),
      );
    } catch {
      // The system is out of watches, or the folder has just gone.
      this.watchers.set(folder, undefined);
    }
  }

  remove(folder: string): void {
    this.watchers.get(folder)?.close();
    this.watchers.delete(folder);
  }

  close(): void {
    this.isClosed = true;
    for (const folder of this.folders) this.remove(folder);
  }
}
