import { concat } from '@crabrix/protocol';

/** The Unix `ar` format, which is both what an rlib is and what the toolchain bundle is packed in. */

const MAGIC = '!<arch>\n';
const HEADER_BYTES = 60;
const SIZE_OFFSET = 48;
const LONG_NAME = '#1/';

export type Members = Map<string, Uint8Array>;

/** The members are views into `archive`. */
export function readArchive(archive: Uint8Array): Members {
  const text = (from: number, length: number) => String.fromCharCode(...archive.subarray(from, from + length)).trim();
  const members: Members = new Map();
  for (let header = MAGIC.length; header < archive.length; ) {
    const start = header + HEADER_BYTES;
    const size = Number(text(header + SIZE_OFFSET, 10));
    const field = text(header, 16);
    const nameBytes = field.startsWith(LONG_NAME) ? Number(field.slice(LONG_NAME.length)) : 0;
    const name = nameBytes ? text(start, nameBytes) : field.replace(/\/$/, '');
    members.set(name, archive.subarray(start + nameBytes, start + size));
    header = start + size + (size % 2);
  }
  return members;
}

export function writeArchive(members: Members): Uint8Array<ArrayBuffer> {
  const encoder = new TextEncoder();
  const parts: Uint8Array[] = [encoder.encode(MAGIC)];
  for (const [name, bytes] of members) {
    const longName = name.length < 16 ? '' : name;
    const size = longName.length + bytes.length;
    const field = longName ? `${LONG_NAME}${name.length}` : `${name}/`;
    const header = `${field.padEnd(SIZE_OFFSET)}${String(size).padEnd(10)}\`\n${longName}`;
    parts.push(encoder.encode(header), bytes, encoder.encode('\n'.repeat(size % 2)));
  }
  return concat(...parts);
}

/** An rlib that holds metadata alone, which is all that an interpreter reads. */
export function metadataLibrary(metadata: Uint8Array): Uint8Array {
  return writeArchive(new Map([['lib.rmeta', metadata]]));
}
