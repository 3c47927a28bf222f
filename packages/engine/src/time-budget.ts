/** A countdown that can be held, as while a program is paused. */
export class TimeBudget {
  #left = 0;
  #since = 0;
  #timer?: ReturnType<typeof setTimeout>;
  #expire = () => {};

  restart(ms: number, expire: () => void): void {
    this.hold();
    this.#left = ms;
    this.#expire = expire;
    this.resume();
  }

  hold(): void {
    if (this.#timer === undefined) return;
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#left -= performance.now() - this.#since;
  }

  resume(): void {
    this.#since = performance.now();
    this.#timer ??= setTimeout(this.#expire, Math.max(0, this.#left));
  }
}
