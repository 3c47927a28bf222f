import { widensIgnoreRules } from '@crabrix/project/folder';
import { WAIT_MS } from './settling.ts';

interface Rules {
  written: string;
  inForce: string;
}

/** An editor may empty or remove a `.gitignore` while it saves, so a rule that has gone counts for a while longer. */
export class LingeringRules {
  /** Both by the file's folder. */
  private readonly rules = new Map<string, Rules>();
  private readonly ends = new Map<string, number>();

  /** When `takeEnded` will next have something. */
  get endsAt(): number | undefined {
    return this.ends.size > 0 ? Math.min(...this.ends.values()) : undefined;
  }

  /** `written` is empty for a folder without the file. */
  inForce(folder: string, written: string): string {
    const known = this.rules.get(folder) ?? { written: '', inForce: '' };
    if (written === known.written) return known.inForce;
    const lingers = known.inForce !== '' && widensIgnoreRules(known.inForce, written);
    const inForce = lingers ? `${known.inForce}\n${written}` : written;
    this.rules.set(folder, { written, inForce });
    if (lingers) this.ends.set(folder, Date.now() + WAIT_MS.emptied);
    else this.ends.delete(folder);
    return inForce;
  }

  /** The folders in which only the written rules count from now on. */
  takeEnded(): string[] {
    const folders = [...this.ends].flatMap(([folder, at]) => (at <= Date.now() ? folder : []));
    for (const folder of folders) {
      const rules = this.rules.get(folder) as Rules;
      rules.inForce = rules.written;
      this.ends.delete(folder);
    }
    return folders;
  }
}
