import { concat } from '../bytes.ts';
import type { Bytes } from '../crypto/platform.ts';

/** A larger frame goes in pieces of this size, so that both ends see a slow transfer move. */
export const PIECE_BYTES = 32 * 1024;

/** The same frame in both directions. */
export interface Piece {
  type: 'piece';
  last: boolean;
  data: Bytes;
}

/** The messages that carry an encoded frame: itself, or its pieces. */
export function inPieces(frame: Bytes, encode: (piece: Piece) => Bytes): Bytes[] {
  if (frame.length <= PIECE_BYTES) return [frame];
  const count = Math.ceil(frame.length / PIECE_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const data = frame.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES);
    return encode({ type: 'piece', last: index === count - 1, data });
  });
}

/** Puts one socket's pieces together again. */
export class Reassembly {
  private parts: Bytes[] = [];

  constructor(private readonly maxBytes: number) {}

  get bytes(): number {
    return this.parts.length * PIECE_BYTES;
  }

  /** Gives the frame with its last piece. Every other piece must be full, so that a trickle cannot pass for progress. */
  add({ last, data }: Piece): Bytes | 'incomplete' | 'malformed' | 'too-large' {
    if (!last && data.length !== PIECE_BYTES) return 'malformed';
    if (this.bytes + data.length > this.maxBytes) return 'too-large';
    // A copy, since a view could keep a larger buffer alive.
    this.parts.push(new Uint8Array(data));
    return last ? concat(...this.parts.splice(0)) : 'incomplete';
  }

  clear(): void {
    this.parts = [];
  }
}
