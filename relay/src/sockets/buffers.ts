/** A socket that may be holding memory. */
export interface Holder {
  heldBytes(): number;
  /** Lets go of all of it, and of the socket. */
  evict(): void;
}

/**
 * Keeps what all sockets hold under one limit. Whoever has held memory the longest goes first:
 * a working client's buffers empty all the time, and a stalled one's never do.
 */
export class Buffers {
  bytes = 0;
  /** In the order in which they last held nothing. */
  private readonly holders = new Map<Holder, number>();
  /** An evicted socket is sent a refusal, which measures it again. */
  private evicting = false;

  constructor(private readonly limit: number) {}

  /** Call when a holder may have grown. */
  measure(holder: Holder): void {
    this.record(holder, holder.heldBytes());
    if (this.bytes <= this.limit || this.evicting) return;
    this.evicting = true;
    for (const oldest of this.holders.keys()) {
      const held = oldest.heldBytes();
      this.record(oldest, held);
      if (this.bytes > this.limit && held > 0) {
        oldest.evict();
        this.record(oldest, 0);
      }
      if (this.bytes <= this.limit) break;
    }
    this.evicting = false;
  }

  /** Counts buffers that have emptied unnoticed as empty. */
  refresh(): void {
    for (const holder of this.holders.keys()) this.record(holder, holder.heldBytes());
  }

  record(holder: Holder, bytes: number): void {
    if (bytes === 0 && this.bytes === 0) return;
    this.bytes += bytes - (this.holders.get(holder) ?? 0);
    if (bytes > 0) this.holders.set(holder, bytes);
    else this.holders.delete(holder);
  }
}
