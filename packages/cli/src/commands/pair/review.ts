import type { HeldSummary, LiveFolder } from '@crabrix/folder';
import { counted, note, printable } from '../../terminal/output.ts';

/** Someone may still be typing the change. */
const QUIET_MS = 700;
/** An answer this soon after a diff replaced another was meant for the old one. */
const READING_MS = 1500;
/** Longer diffs are shown only when asked for. */
const MAX_UNASKED_LINES = 60;
const MAX_LISTED = 20;
const COLOURS: Record<string, number> = { '+': 32, '-': 31, '@': 36 };

function printDiff(diff: string): void {
  const inColour = process.stderr.isTTY && process.stderr.hasColors();
  const paint = (line: string, colour = COLOURS[line[0] ?? '']): string =>
    inColour && colour ? `\x1b[${colour}m${line}\x1b[0m` : line;
  console.error(
    printable(diff)
      .replace(/^.+$/gm, (line) => `    ${paint(line)}`)
      .trimEnd(),
  );
}

function list(files: HeldSummary[], label: string): void {
  for (const { path, reason } of files.slice(0, MAX_LISTED)) note(`${label} ${path}: ${reason}.`);
  if (files.length > MAX_LISTED) note(`And ${files.length - MAX_LISTED} more; d shows them all.`);
}

/** Shows the folder's owner what is held, and takes their answer for exactly the diffs that they were shown. */
export class Review {
  /** From the hash of each diff that was printed to the time from which an answer counts. */
  private readonly shown = new Map<string, number>();
  /** By hash, whether it was as a difference on joining. One of those may be held next. */
  private announced = new Map<string, boolean>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly folder: LiveFolder) {
    folder.on('held', () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.announce(), QUIET_MS).unref();
    });
    this.announce();
  }

  /** Lists all that waits. */
  status(): void {
    const { held } = this.folder;
    this.ask(held);
    if (held.length === 0) note('Nothing is held.');
  }

  /** Prints the diffs of the held files at or below a path, or of all. */
  show(path: string): void {
    const hashes = new Set(this.choose(path).map(({ hash }) => hash));
    for (const file of this.folder.heldFiles().filter(({ hash }) => hashes.has(hash))) {
      note(`Held ${file.path}: ${file.reason}.`);
      printDiff(file.diff);
      this.shown.set(file.hash, 0);
    }
    if (hashes.size > 0)
      note('Type a to accept, or r to put your version back in the room. Add a path to answer for one.');
  }

  async answer(answer: 'accept' | 'reject', path: string): Promise<void> {
    const chosen = this.choose(path);
    const seen = chosen.filter(({ hash }) => (this.shown.get(hash) ?? Infinity) <= Date.now());
    const done = seen.length > 0 ? await this.folder[answer](seen.map(({ hash }) => hash)) : [];
    const verb = answer === 'accept' ? 'Accepted' : 'Rejected';
    if (done.length > 0) note(`${verb} ${done.length === 1 ? done[0] : counted(done.length, 'file')}.`);
    const left = chosen.filter((file) => !done.includes(file.path));
    if (left.length === 0) return;
    note(
      `Not ${verb.toLowerCase()}: ${counted(left.length, 'change')} that you have not had time to see. Read, and answer again.`,
    );
    this.show(path);
  }

  private choose(given: string): HeldSummary[] {
    const path = given.replace(/^\.\/|\/$/g, '');
    const chosen = this.folder.held.filter((file) => !path || file.path === path || file.path.startsWith(`${path}/`));
    if (chosen.length === 0) note(path ? `Nothing is held at ${path}.` : 'Nothing is held.');
    return chosen;
  }

  private announce(): void {
    const { held, isOpen } = this.folder;
    const unseen = held.filter(({ hash, differs }) =>
      this.announced.has(hash) ? this.announced.get(hash) !== differs : !this.shown.has(hash),
    );
    const wasAsking = this.announced.size > 0;
    this.announced = new Map(held.map(({ hash, differs }) => [hash, differs]));
    for (const hash of this.shown.keys()) if (!this.announced.has(hash)) this.shown.delete(hash);
    if (isOpen) this.ask(unseen, wasAsking ? Date.now() + READING_MS : 0);
  }

  private ask(files: HeldSummary[], answerableAt = 0): void {
    const differing = files.filter(({ differs }) => differs);
    if (differing.length > 0) {
      list(differing, 'Not in step,');
      note(
        "Whose files count? Type room (its versions replace yours) or folder (yours replace everyone's). What is replaced is backed up, and no file is deleted; d shows the diffs.",
      );
    }
    const guarded = files.filter(({ differs }) => !differs);
    if (guarded.length === 0) return;
    const orRelease = guarded.some(({ lingers }) => lingers)
      ? ' If the earlier use will not come back, type release.'
      : '';
    const hashes = new Set(guarded.map(({ hash }) => hash));
    const diffs =
      guarded.length > MAX_LISTED ? undefined : this.folder.heldFiles().filter(({ hash }) => hashes.has(hash));
    // A long line counts as the lines that it fills.
    const lines = diffs?.flatMap(({ diff }) => diff.match(/.{1,120}/g) ?? []).length ?? Infinity;
    if (!diffs || lines > MAX_UNASKED_LINES) {
      list(guarded, 'Held');
      note(`Type d to see the diff, then a to accept it.${orRelease}`);
      return;
    }
    for (const { path, reason, diff, hash } of diffs) {
      note(`Held ${path}: ${reason}.`);
      printDiff(diff);
      this.shown.set(hash, answerableAt);
    }
    note(`Type a to accept, or r to put your version back in the room.${orRelease}`);
  }
}
