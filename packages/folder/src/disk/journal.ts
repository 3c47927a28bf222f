import { closeSync, constants, existsSync, ftruncateSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';
import { CrabrixError } from '@crabrix/protocol';
import { replaceFile } from '../read/files.ts';

/** The length comes twice, or a damaged one would pass for an entry that a crash left short. */
const HEAD = { length: 0, inverse: 4, checksum: 8, bytes: 12 };
/** A small journal is not worth rewriting. */
const SLACK_BYTES = 32 * 1024 * 1024;
/** How long a full disk is left alone after a rewrite has failed. */
const RETRY_MS = 30_000;

function framed(entry: unknown): Buffer {
  const body = serialize(entry);
  const frame = Buffer.allocUnsafe(HEAD.bytes + body.length);
  frame.writeUInt32LE(body.length, HEAD.length);
  frame.writeInt32LE(~body.length, HEAD.inverse);
  frame.writeUInt32LE(crc32(body), HEAD.checksum);
  body.copy(frame, HEAD.bytes);
  return frame;
}

/**
 * A file of entries that only grows, since appending takes a small part of the time of replacing a file. Each entry is
 * a head, then its value in V8's format, which later versions of Node read too.
 */
export class Journal<Entry> {
  /** An entry could not be written. There is then no file until a rewrite, since a gap would mislead. */
  isBehind = false;
  private file: number | undefined;
  private size = 0;
  private compactSize = 0;
  private retryAt = 0;

  constructor(private readonly location: string) {}

  /** `extraBytes` stands for what using the entries costs beyond reading them. */
  needsRewrite(neededBytes: number, extraBytes: number): boolean {
    const isWasteful = this.size + extraBytes > 2 * Math.max(neededBytes, this.compactSize) + SLACK_BYTES;
    return (this.isBehind || isWasteful) && performance.now() >= this.retryAt;
  }

  /** All entries but a last one that a crash left short, which is dropped. None if any is damaged. */
  read(): Entry[] {
    const all = existsSync(this.location) ? readFileSync(this.location) : Buffer.alloc(0);
    const entries: Entry[] = [];
    let at = 0;
    while (at + HEAD.bytes <= all.length) {
      const length = all.readUInt32LE(at + HEAD.length);
      if (~length !== all.readInt32LE(at + HEAD.inverse)) return [];
      const body = all.subarray(at + HEAD.bytes, at + HEAD.bytes + length);
      if (body.length < length) break;
      if (crc32(body) !== all.readUInt32LE(at + HEAD.checksum)) return [];
      entries.push(this.decode(body));
      at += HEAD.bytes + length;
    }
    if (entries.length > 0) ftruncateSync(this.open(), at);
    this.size = entries.length > 0 ? at : 0;
    return entries;
  }

  append(entry: Entry): void {
    if (this.isBehind) return;
    const frame = framed(entry);
    try {
      const file = this.open();
      for (let at = 0; at < frame.length; ) at += writeSync(file, frame, at, frame.length - at, this.size + at);
    } catch (error) {
      this.isBehind = true;
      this.close();
      rmSync(this.location, { force: true });
      throw error;
    }
    this.size += frame.length;
  }

  /** Puts these entries in the place of all the others. */
  rewrite(entries: Entry[]): void {
    this.retryAt = performance.now() + RETRY_MS;
    const all = Buffer.concat(entries.map(framed));
    this.close();
    replaceFile(this.location, all);
    this.size = this.compactSize = all.length;
    this.isBehind = false;
    this.retryAt = 0;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private decode(body: Buffer): Entry {
    try {
      // From a copy, or one entry's bytes would keep all the others in memory.
      return deserialize(Buffer.from(body));
    } catch (cause) {
      const message = `This folder was last kept in step under a newer Node, whose records ${process.version} cannot read.`;
      throw new CrabrixError('OPERATION_FAILED', `${message} Nothing was changed.`, {
        action: `Join with that Node again. Or delete "${this.location}", and choose between the files that differ.`,
        cause,
      });
    }
  }

  private open(): number {
    this.file ??= openSync(this.location, constants.O_RDWR | constants.O_CREAT);
    return this.file;
  }
}
