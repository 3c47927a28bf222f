import { type Bytes, concat, platform, toHex } from '@crabrix/protocol';

// The parts of Git's patch format that carry a binary file.

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
/** A line starts with its length, from A for 1 to z for 52. */
const LINE_BYTES = 52;
const FIRST_LETTER = 10;

/** `git apply` takes a binary change only between the very objects that the patch names. */
export async function objectId(data: Bytes | undefined): Promise<string> {
  if (!data) return '0'.repeat(40);
  const object = concat(new TextEncoder().encode(`blob ${data.length}\0`), data);
  return toHex(new Uint8Array(await crypto.subtle.digest('SHA-1', object)));
}

export async function literal(data: Bytes = new Uint8Array()): Promise<string> {
  const deflated = await platform.deflate(data);
  let block = `literal ${data.length}\n`;
  for (let start = 0; start < deflated.length; start += LINE_BYTES) {
    const line = deflated.subarray(start, start + LINE_BYTES);
    block += DIGITS[FIRST_LETTER + line.length - 1];
    for (let at = 0; at < line.length; at += 4) {
      const word = [0, 1, 2, 3].reduce((sum, byte) => sum * 256 + (line[at + byte] ?? 0), 0);
      for (let power = 4; power >= 0; power--) block += DIGITS[Math.floor(word / 85 ** power) % 85];
    }
    block += '\n';
  }
  return `${block}\n`;
}
