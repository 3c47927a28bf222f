import { foldPath } from '@crabrix/project';
import { reasonOfName } from './kinds.ts';
import { type Place, Places } from './places.ts';

export const EARLIER = 'a build or an agent used it by itself earlier, and may do so again';
/** Renames can go round in a circle that makes ever longer names. */
const MAX_NAMES = 64;

/** A place, or a folder that had another name. Both end in a slash. */
type FormerPlace = Place | [kind: 'renamed', path: string, from: string];

/** Every place that has been within reach. What a stash, a switch or a half-made save takes away tends to come back. */
export class FormerReach extends Places {
  private readonly renamed = new Map<string, string>();

  /** `stored` has each place as JSON. */
  constructor(private readonly stored: Set<string>) {
    super();
    for (const place of stored) this.set(JSON.parse(place));
  }

  override reason(path: string): string | undefined {
    const names = new Set([foldPath(path)]);
    for (const name of names)
      for (const [folder, from] of this.renamed)
        if (name.startsWith(folder) && names.size < MAX_NAMES) names.add(from + name.slice(folder.length));
    const wasHeld = [...names].slice(1).some((name) => reasonOfName(name) ?? super.reason(name));
    return wasHeld ? EARLIER : super.reason(path);
  }

  add(places: FormerPlace[]): void {
    for (const place of places) {
      this.stored.add(JSON.stringify(place));
      this.set(place);
    }
  }

  clear(): void {
    for (const place of [...this.stored]) this.stored.delete(place);
    for (const places of [this.files, this.folders, this.linked, this.renamed]) places.clear();
  }

  private set(place: FormerPlace): void {
    if (place[0] === 'linked' || place[0] === 'renamed') this[place[0]].set(place[1], place[2]);
    else (place[0] === 'file' ? this.files : this.folders).set(place[1], EARLIER);
  }
}
