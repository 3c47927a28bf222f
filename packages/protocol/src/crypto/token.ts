import { concat, equalBytes, fromHex, sha256, toHex } from '../bytes.ts';
import type { Bytes } from './platform.ts';

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';
const CHECKSUM_BYTES = 4;

/** Secrets that people paste: a prefix, then a payload and its checksum as a fixed number of base-62 digits. */
export class TokenFormat {
  /** Characters in a whole token. */
  readonly length: number;

  constructor(
    readonly prefix: string,
    private readonly payloadBytes: number,
  ) {
    this.length = prefix.length + Math.ceil(((payloadBytes + CHECKSUM_BYTES) * 8) / Math.log2(62));
  }

  write(payload: Bytes): string {
    let digits = '';
    for (let rest = BigInt(`0x${toHex(concat(payload, this.checksum(payload)))}`); rest > 0n; rest /= 62n) {
      digits = DIGITS[Number(rest % 62n)] + digits;
    }
    return this.prefix + digits.padStart(this.length - this.prefix.length, '0');
  }

  /** The payload, or `undefined` when the token is not whole and right. */
  read(token: string): Bytes | undefined {
    if (token.length !== this.length || !token.startsWith(this.prefix) || /[^0-9A-Za-z]/.test(token)) return undefined;
    const value = [...token.slice(this.prefix.length)].reduce(
      (sum, digit) => sum * 62n + BigInt(DIGITS.indexOf(digit)),
      0n,
    );
    const hexLength = (this.payloadBytes + CHECKSUM_BYTES) * 2;
    const hex = value.toString(16).padStart(hexLength, '0');
    if (hex.length > hexLength) return undefined;
    const whole = fromHex(hex);
    const payload = whole.slice(0, this.payloadBytes);
    return equalBytes(whole.subarray(this.payloadBytes), this.checksum(payload)) ? payload : undefined;
  }

  private checksum(payload: Bytes): Bytes {
    return sha256(this.prefix + toHex(payload)).subarray(0, CHECKSUM_BYTES);
  }
}
