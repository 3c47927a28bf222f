/** A set that reports each change, so that it can be stored. */
export class StoredSet extends Set<string> {
  constructor(private readonly changed: (key: string, isIn: boolean) => void) {
    super();
  }

  override add(key: string): this {
    if (!this.has(key)) this.changed(key, true);
    return super.add(key);
  }

  override delete(key: string): boolean {
    if (this.has(key)) this.changed(key, false);
    return super.delete(key);
  }

  /** Makes a change that is stored already. */
  restore(key: string, isIn: boolean): void {
    if (isIn) super.add(key);
    else super.delete(key);
  }
}
