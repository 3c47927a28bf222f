import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { replaceFile } from '../read/files.ts';

const LENGTH_BYTES = 4;
/** A small journal is not worth rewriting. */
const SLACK_BYTES = 32 * 1024 * 1024;

function framed(entry: unknown): Buffer {
  const body = serialize(entry);
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + body.length);
  body.copy(frame, frame.writeUInt32LE(body.length));
  return frame;
}

/**
 * A file of entries that only grows, since appending takes a small part of the time of replacing a file. Each entry is
 * its length, then its value in V8's format, which later versions of Node read too.
 */
export class Journal<Entry> {
  private file: number | undefined;
  private size = 0;
  private compactSize = 0;

  constructor(private readonly location: string) {}

  isWasteful(neededBytes: number): boolean {
    return this.size > 2 * Math.max(neededBytes, this.compactSize) + SLACK_BYTES;
  }

  /** All entries up to one that a crash left short, which is dropped. */
  read(): Entry[] {
    const file = this.open();
    const [all, entries] = [readFileSync(file), [] as Entry[]];
    try {
      while (this.size < all.length) {
        const start = this.size + LENGTH_BYTES;
        const end = start + all.readUInt32LE(this.size);
        // From a copy, or one entry's bytes would keep all the others in memory.
        entries.push(deserialize(Buffer.from(all.subarray(start, end))));
        this.size = end;
      }
    } catch {
      ftruncateSync(file, this.size);
    }
    return entries;
  }

  append(entry: Entry): void {
    const [file, frame] = [this.open(), framed(entry)];
    try {
      for (let at = 0; at < frame.length; ) at += writeSync(file, frame, at, frame.length - at, this.size + at);
    } catch (error) {
      ftruncateSync(file, this.size);
      throw error;
    }
    this.size += frame.length;
  }

  /** Puts these entries in the place of all the others. */
  rewrite(entries: Entry[]): void {
    // Also if this fails, so that a full disk is not tried again at every save.
    this.compactSize = this.size;
    const all = Buffer.concat(entries.map(framed));
    this.close();
    replaceFile(this.location, all);
    this.size = this.compactSize = all.length;
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private open(): number {
    this.file ??= openSync(this.location, constants.O_RDWR | constants.O_CREAT);
    return this.file;
  }
}
