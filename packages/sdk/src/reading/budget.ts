import { type ProjectView, splitsPair, totalBytes } from '@crabrix/project';

/** For what varies in a brief result. The rest of 24,000 is for its fixed fields and for what a tool adds. */
const CHARACTERS = 20_000;
const SMALL = { files: 16, fileBytes: 64 * 1024, bytes: 128 * 1024 };

export const lengthOf = (value: unknown): number => JSON.stringify(value).length + 1;

/** The characters of JSON that a brief result has left. */
export class Budget {
  left = CHARACTERS;

  /** None unless asked for, nor in a small room, whose results are always whole. */
  static for(brief: boolean | undefined, ...views: ProjectView[]): Budget | undefined {
    const isSmall = ({ files, recovery }: ProjectView): boolean =>
      files.length <= SMALL.files &&
      recovery.length <= 2 * SMALL.files &&
      totalBytes(files) <= SMALL.bytes &&
      files.every(({ bytes }) => bytes <= SMALL.fileBytes);
    return brief && !views.every(isSmall) ? new Budget() : undefined;
  }

  /** Spends the length of `value` if that much is left. */
  affords(value: unknown): boolean {
    const length = lengthOf(value);
    if (length <= this.left) this.left -= length;
    else return false;
    return true;
  }

  /** The first items, up to `share` characters. */
  take<Item>(items: Iterable<Item>, share = this.left): Item[] {
    const floor = Math.max(0, this.left - share);
    const taken: Item[] = [];
    for (const item of items) {
      if (this.left - lengthOf(item) < floor || !this.affords(item)) break;
      taken.push(item);
    }
    return taken;
  }

  /** The start of a text, up to `share` characters: whole lines, unless the first is too long. */
  clip(text: string, share = this.left): string {
    const most = Math.max(0, Math.min(share, this.left));
    let part = text.slice(0, most);
    let length = lengthOf(part);
    while (part !== '' && length > most) {
      part = part.slice(0, Math.floor((part.length * most) / length));
      length = lengthOf(part);
    }
    if (part.length < text.length) {
      part = part.slice(0, part.lastIndexOf('\n') + 1 || part.length - Number(splitsPair(text, part.length)));
      length = lengthOf(part);
    }
    this.left -= length;
    return part;
  }

  clipDiff(diff: string, share: number): string {
    const part = this.clip(diff, share);
    return part.length < diff.length ? `${part}[diff cut: read the files for the rest]\n` : diff;
  }
}
