/** A browser may forbid storage or run out of it. The page then works as before, and remembers nothing. */
export class Store {
  constructor(private readonly area: 'localStorage' | 'sessionStorage') {}

  get(key: string): string | undefined {
    try {
      return window[this.area].getItem(`crabrix.${key}`) ?? undefined;
    } catch {
      return undefined;
    }
  }

  set(key: string, value: string | undefined): void {
    try {
      if (value === undefined) window[this.area].removeItem(`crabrix.${key}`);
      else window[this.area].setItem(`crabrix.${key}`, value);
    } catch {}
  }
}

/** Preferences. Nothing of a room goes here. */
export const deviceStore = new Store('localStorage');
/** Secrets, the open file and the device to run on, which go when the tab closes. A new key names its version. */
export const tabStore = new Store('sessionStorage');
