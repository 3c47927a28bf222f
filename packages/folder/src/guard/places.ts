import { foldPath } from '@crabrix/project';
import { isWithin } from '@crabrix/project/cargo';
import { reasonOfName } from './kinds.ts';

/** A file, the Rust source below a folder, or everything below a folder to which `link` gives another name. */
export type Place = [kind: 'file' | 'folder', path: string] | [kind: 'linked', path: string, link: string];

/** Places that tools run by themselves, each with the reason. Their paths are folded. */
export class Places {
  protected readonly files = new Map<string, string>();
  protected readonly folders = new Map<string, string>();
  /** These end in a slash, and have the link in place of a reason. */
  protected readonly linked = new Map<string, string>();

  reason(path: string): string | undefined {
    const folded = foldPath(path);
    return this.files.get(folded) ?? this.reasonOfFolders(folded) ?? this.reasonOfLinks(folded);
  }

  private reasonOfFolders(folded: string): string | undefined {
    if (folded.endsWith('.rs'))
      for (const [folder, reason] of this.folders) if (isWithin(folded, folder)) return reason;
    return undefined;
  }

  private reasonOfLinks(folded: string): string | undefined {
    for (const [folder, link] of this.linked) {
      const reason = folded.startsWith(folder) && reasonOfName(`${link}/${folded.slice(folder.length)}`);
      if (reason) return `a symbolic link leads to it, and ${reason}`;
    }
    return undefined;
  }
}

export const EARLIER = 'a build or an agent used it by itself earlier, and may do so again';

/** Every place that has been within reach. What a stash, a switch or a half-made save takes away tends to come back. */
export class FormerReach extends Places {
  /** `stored` has each place as JSON. */
  constructor(private readonly stored: Set<string>) {
    super();
    for (const place of stored) this.set(JSON.parse(place));
  }

  add(places: Place[]): void {
    for (const place of places) {
      this.stored.add(JSON.stringify(place));
      this.set(place);
    }
  }

  clear(): void {
    for (const place of [...this.stored]) this.stored.delete(place);
    for (const places of [this.files, this.folders, this.linked]) places.clear();
  }

  private set(place: Place): void {
    if (place[0] === 'linked') this.linked.set(place[1], place[2]);
    else (place[0] === 'file' ? this.files : this.folders).set(place[1], EARLIER);
  }
}
