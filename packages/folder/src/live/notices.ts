import { quote } from '@crabrix/project';
import { systemReason } from '../read/files.ts';
import type { Outgoing, Remark } from '../reconcile/outgoing.ts';

/** Something that happened between a folder and its room. */
export interface FolderNotice {
  /**
   * `sent` and `received` are ordinary changes. `stale`, `revert` and `rewrite` are saves that can be read in another
   * way. `kept` is a file that one side deleted and the other changed. `replaced` is others' writing that Git
   * or the choice of this folder's files wrote over. After `stopped`, nothing is kept in step.
   */
  kind: 'sent' | 'received' | Remark['kind'] | 'replaced' | 'skipped' | 'paused' | 'resumed' | 'stopped';
  /** One line for the folder's owner. */
  message: string;
  paths: string[];
}

const MAX_NAMED = 5;

export function named(items: readonly string[]): string {
  const more = items.length - MAX_NAMED;
  return items.slice(0, MAX_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

/** Why a write failed, as a clause. */
export function reasonOf(error: unknown): string {
  const reason = systemReason(error);
  return reason ? `the system says "${reason}"` : (error as Error).message;
}

export function transferNotice(
  kind: 'sent' | 'received',
  changes: Pick<Outgoing, 'path' | 'from' | 'kind' | 'byGit'>[],
): FolderNotice {
  const labels = { created: ' (new)', changed: '', moved: '', deleted: ' (deleted)' };
  const items = changes.map(({ path, from, kind }) => (from ? `${from} -> ${path}` : path + labels[kind]));
  const verb = kind === 'received' ? 'Received' : changes.some(({ byGit }) => byGit) ? "Sent Git's changes to" : 'Sent';
  return { kind, message: `${verb} ${named(items)}`, paths: changes.map(({ path }) => path) };
}

export function remarkNotice(path: string, remark: Remark): FolderNotice {
  const file = quote(path);
  const copy = remark.kind === 'conflict' && remark.copy;
  const messages = {
    stale: `Your save of ${file} lacks what others wrote, so it was merged and their writing stays. Reload the file in your editor.`,
    revert: `Your save of ${file} equals an earlier version, so it undid what others wrote since.`,
    rewrite: `Your save of ${file} was taken to replace the lines that others had just written.`,
    kept: `${file} was deleted on one side and changed or moved on the other, so it stays.`,
    conflict: copy
      ? `Both sides changed ${file}. The room's version is kept as ${quote(copy)}.`
      : `Both sides changed the same lines of ${file}. Both versions are kept, between conflict markers.`,
  };
  return { kind: remark.kind, message: messages[remark.kind], paths: [path] };
}

export function replacedNotice(what: string, paths: string[], originals: string | undefined): FolderNotice {
  return { kind: 'replaced', message: `${what}. What was there is kept in ${originals}`, paths };
}

/** Gathers what is left out, and names each path once for each reason. */
export class Skips {
  private readonly told = new Map<string, string>();
  private readonly fresh = new Map<string, string[]>();

  add(path: string, what: 'sent' | 'written' | 'backed up', reason: string): void {
    const sentence = `Not ${what}, since ${reason.replace(/\.$/, '')}`;
    // Numbers are left out, so that a file that keeps growing is reported once.
    const gist = sentence.replace(/\d+/g, '');
    if (this.told.get(what + path) === gist) return;
    this.told.set(what + path, gist);
    if (!this.fresh.get(sentence)?.push(path)) this.fresh.set(sentence, [path]);
  }

  clear(path: string, what: 'sent' | 'written'): void {
    this.told.delete(what + path);
  }

  take(): FolderNotice[] {
    const fresh = [...this.fresh];
    this.fresh.clear();
    return fresh.map(([sentence, paths]) => ({ kind: 'skipped', message: `${sentence}: ${named(paths)}`, paths }));
  }
}
