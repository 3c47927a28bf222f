import { changedFiles, type FileView, fileAt, type ProjectView } from '@crabrix/project';
import { Memo } from './memo.ts';
import { Listing, type Tree } from './tree.ts';

/** The room as the guard reads it. */
export class RoomTree implements Tree {
  readonly memo = new Memo();
  readonly listing = new Listing();
  readonly distrustsBroken = false;
  private view: ProjectView | undefined;
  readonly has = this.memo.fact((path) => this.listing.has(path));
  readonly stamp = this.memo.watchedFact((path) => this.textFile(path)?.hash);
  /** Nothing that the owner has yet to accept may choose a path on this machine to look at. */
  readonly real = (path: string): string => path;

  refresh(view: ProjectView): void {
    if (!this.view) for (const { path } of view.files) this.listing.set(path, true);
    else if (this.view.paths !== view.paths) {
      for (const { before, after } of changedFiles(this.view, view))
        for (const file of [before, after]) if (file) this.listing.set(file.path, !!fileAt(view, file.path));
    }
    this.view = view;
    this.memo.refresh(view.paths);
  }

  read(path: string): string {
    return this.textFile(path)?.text ?? '';
  }

  /** Whether what runs by itself depends on this file's text. */
  hasRead(path: string): boolean {
    return this.stamp.isNeeded(path);
  }

  private textFile(path: string): FileView | undefined {
    const file = this.view && fileAt(this.view, path);
    return file?.loaded && !file.binary ? file : undefined;
  }
}
