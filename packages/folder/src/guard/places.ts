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
