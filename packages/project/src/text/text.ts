import { type Bytes, CrabrixError } from '@crabrix/protocol';

export const MAX_NAME_LENGTH = 100;
export const MAX_MESSAGE_LENGTH = 4000;

/** What would break or reorder a line that shows a name or a path. */
export const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u;

const encoder = new TextEncoder();
const scratch = new Uint8Array(64 * 1024);

/** A text, and the runs that it was joined from. V8 copies those into one only once the text itself is read. */
export interface TextRuns {
  text: string;
  /** As UTF-8. */
  bytes: number;
  runs: readonly string[];
}

/** Whether the runs make up `text`, found without joining them. */
export function spell(runs: readonly string[], text: string): boolean {
  let at = 0;
  for (const run of runs) {
    if (run !== text.slice(at, at + run.length)) return false;
    at += run.length;
  }
  return at === text.length;
}

/** `bytes` is their length as UTF-8. */
export function encodeRuns(runs: readonly string[], bytes: number): Bytes {
  const data = new Uint8Array(bytes);
  let at = 0;
  for (const run of runs) at += encoder.encodeInto(run, data.subarray(at)).written;
  return data;
}

/** Encoding into a new array would take three times as long. */
export function utf8Length(text: string): number {
  let bytes = 0;
  for (let at = 0; at < text.length; ) {
    const { read, written } = encoder.encodeInto(text.slice(at), scratch);
    at += read;
    bytes += written;
  }
  return bytes;
}

/** The number, from 1, of the line that holds `offset`. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

export function countLines(text: string): number {
  return text === '' ? 0 : lineAt(text, text.length - 1);
}

/** Each line keeps its line end. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

/** At most `length` UTF-16 units from the start, never ending in half a pair. */
export function clip(text: string, length: number): string {
  return text.slice(0, splitsPair(text, length) ? length - 1 : length);
}

export function withLineFeeds(raw: string): string {
  // Looking for one character is many times quicker than the pattern.
  return raw.includes('\r') ? raw.replace(/\r\n?/g, '\n') : raw;
}

/** The one way in for text: LF line ends and no byte order mark. `label` names the text in an error. */
export function normalizeText(input: string, label = 'The text'): { text: string; normalized: boolean } {
  const text = withLineFeeds(input.replace(/^\uFEFF+/, ''));
  if (text.includes('\0') || !text.isWellFormed()) {
    const at = text.search(/[\0\p{Cs}]/u);
    const line = lineAt(text, at);
    const what = text[at] === '\0' ? 'a NUL character' : 'half of a surrogate pair';
    throw new CrabrixError('INVALID_ARGUMENT', `${label} has ${what} on line ${line}.`, {
      action: 'Send well-formed Unicode text. In Rust source, write such a character as an escape.',
      details: { line },
    });
  }
  return { text, normalized: text !== input };
}

/** Returns the message as it is stored. */
export function checkMessage(input: string): string {
  const { text } = normalizeText(input, 'The message');
  if (text.trim() === '') throw new CrabrixError('INVALID_ARGUMENT', 'The message is empty.');
  if (text.length > MAX_MESSAGE_LENGTH) {
    const message = `The message has ${text.length} characters; the limit is ${MAX_MESSAGE_LENGTH}.`;
    throw new CrabrixError('LIMIT_EXCEEDED', message, {
      action: 'Shorten it, or put the long part in a file.',
      details: { limit: MAX_MESSAGE_LENGTH, actual: text.length },
    });
  }
  return text;
}

/** Returns the name of a project or a participant as it is stored. */
export function checkName(input: string, label = 'The name'): string {
  const name = input.trim();
  if (name === '' || name !== readName(name, '')) {
    const message = `${label} must be one line of 1 to ${MAX_NAME_LENGTH} characters, without control characters.`;
    throw new CrabrixError('INVALID_ARGUMENT', message);
  }
  return name;
}

/** A printable name from whatever a peer sent. */
export function readName(value: unknown, fallback: string): string {
  if (typeof value !== 'string') return fallback;
  return clip(value, MAX_NAME_LENGTH).replace(new RegExp(UNPRINTABLE, 'gu'), ' ').trim() || fallback;
}

/** What an edit adds, less what it removes. Lines count too, since a line end may be saved as two bytes. */
export interface Growth {
  bytes: number;
  lines: number;
}

export function growthOf(added: string, removed = ''): Growth {
  return {
    bytes: utf8Length(added) - utf8Length(removed),
    lines: lineAt(added, added.length) - lineAt(removed, removed.length),
  };
}
