/** A worker that is inside the module hears no messages, so typed input reaches it through shared memory. */
export interface Mailbox {
  /** How many bytes wait: zero for none yet, `ENDED` at the end of input. */
  length: Int32Array<SharedArrayBuffer>;
  bytes: Uint8Array<SharedArrayBuffer>;
}

const ENDED = -1;
const CAPACITY = 64 * 1024;

/** The host's side: holds what was typed until the program asks for it. */
export class TypedInput {
  readonly mailbox: Mailbox = {
    length: new Int32Array(new SharedArrayBuffer(4)),
    bytes: new Uint8Array(new SharedArrayBuffer(CAPACITY)),
  };
  readonly #queue: Uint8Array[] = [];
  #closed = false;
  #wanted = false;

  write(text: string, close: boolean): void {
    if (this.#closed) return;
    const bytes = new TextEncoder().encode(text);
    for (let at = 0; at < bytes.length; at += CAPACITY) this.#queue.push(bytes.subarray(at, at + CAPACITY));
    this.#closed = close;
    this.#deliver();
  }

  request(): void {
    this.#wanted = true;
    this.#deliver();
  }

  #deliver(): void {
    if (!this.#wanted || (this.#queue.length === 0 && !this.#closed)) return;
    this.#wanted = false;
    const next = this.#queue.shift();
    if (next) this.mailbox.bytes.set(next);
    Atomics.store(this.mailbox.length, 0, next?.length ?? ENDED);
    Atomics.notify(this.mailbox.length, 0);
  }
}

/** The worker's side, after it has asked. Blocks, and gives no bytes at the end of input. */
export function collect({ length, bytes }: Mailbox): Uint8Array {
  Atomics.wait(length, 0, 0);
  return bytes.slice(0, Math.max(0, Atomics.exchange(length, 0, 0)));
}
