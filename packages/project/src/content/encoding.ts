import type { Bytes } from '@crabrix/protocol';
import { diffLines } from '../text/diffing.ts';
import { countLines, lineAt, splitLines, withLineFeeds } from '../text/text.ts';

/** What a file has beyond its text. `eol` is its most frequent line end. */
export interface TextFormat {
  readonly eol: '\n' | '\r\n';
  readonly bom: boolean;
  /** Some lines end otherwise, so only the original can tell which. */
  readonly mixed: boolean;
}

export const PLAIN: TextFormat = { eol: '\n', bom: false, mixed: false };

const BOM = '\uFEFF';
const [LINE_FEED, BOM_START] = [0x0a, 0xef];
const ALIGN_MS = 1000;
const strict = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });
const lenient = new TextDecoder();

export function sameFormat(a: TextFormat, b: TextFormat): boolean {
  return a.eol === b.eol && a.bom === b.bom && a.mixed === b.mixed;
}

/** The one test for text: UTF-8 without NUL. Gives it with LF line ends and no byte order mark, or nothing if binary. */
export function decodeText(bytes: Uint8Array): (TextFormat & { text: string }) | undefined {
  let raw: string;
  try {
    raw = strict.decode(bytes);
  } catch {
    return undefined;
  }
  if (raw.includes('\0')) return undefined;
  const bom = raw.startsWith(BOM);
  if (bom) raw = raw.slice(1);
  if (!raw.includes('\r')) return { text: raw, eol: '\n', bom, mixed: false };
  const text = withLineFeeds(raw);
  const [pairs, ends] = [raw.length - text.length, lineAt(text, text.length) - 1];
  return { text, eol: pairs * 2 > ends ? '\r\n' : '\n', bom, mixed: pairs < ends };
}

const texts = new WeakMap<Bytes, ReturnType<typeof decodeText>>();

/** The same for bytes that never change, and whose text is worth keeping for as long as they are. */
export function decoded(bytes: Bytes): ReturnType<typeof decodeText> {
  if (!texts.has(bytes)) texts.set(bytes, decodeText(bytes));
  return texts.get(bytes);
}

/** The text of bytes that a peer has called text, whatever they hold. */
export function forceText(bytes: Bytes): string {
  return decoded(bytes)?.text ?? withLineFeeds(lenient.decode(bytes)).replaceAll('\0', '\uFFFD');
}

/** With every line ending alike. */
export function formatText(text: string, { eol, bom }: TextFormat): string {
  return (bom ? BOM : '') + (eol === '\n' ? text : text.replaceAll('\n', eol));
}

export function formattedBytes(text: string, utf8Bytes: number, { eol, bom }: TextFormat): number {
  return utf8Bytes + (bom ? 3 : 0) + (eol === '\n' ? 0 : lineAt(text, text.length) - 1);
}

/** `template` is the file that had mixed line ends. */
export function encodeText(text: string, format: TextFormat, template?: Uint8Array): Bytes {
  const formatted = template
    ? formatText(copyLineEnds(text, lenient.decode(template)), { ...format, eol: '\n' })
    : formatText(text, format);
  return new TextEncoder().encode(formatted);
}

/** What `formattedLike` needs of a file's content. */
interface Encodable {
  text: string;
  format: TextFormat | undefined;
  blob: object | undefined;
  data(): Bytes;
}

/** A room's text in the format of a file, or nothing if that is binary. `decoded` need not read the result again. */
export function formattedLike(content: Encodable, file: Bytes): Bytes | undefined {
  const format = decoded(file);
  if (!format) return undefined;
  const { text } = content;
  const isAlike = !content.blob && !!content.format && sameFormat(content.format, format);
  const bytes = isAlike ? content.data() : encodeText(text, format, format.mixed ? file : undefined);
  // Told from the bytes, since looking at a text that is still in runs would copy it.
  const readsBack = !format.mixed && bytes.includes(LINE_FEED) && (format.bom || bytes[0] !== BOM_START);
  if (readsBack) texts.set(bytes, { ...format, text });
  return bytes;
}

/** Each line gets the end that it had, and a new line the end of the one before it. */
function copyLineEnds(text: string, template: string): string {
  const old = withLineFeeds(template);
  const oldEnds = template.match(/\r\n?|\n/g) ?? [];
  const ends: (string | undefined)[] = [];
  let [offset, line] = [0, 0];
  const keep = (upTo: number): void => {
    for (let left = countLines(old.slice(offset, upTo)); left > 0; left--) ends.push(oldEnds[line++]);
  };
  for (const hunk of diffLines(old, text, performance.now() + ALIGN_MS)) {
    keep(hunk.from);
    const replaced = countLines(old.slice(hunk.from, hunk.to));
    for (let at = 0, added = countLines(hunk.text); at < added; at++) {
      ends.push(at < replaced ? oldEnds[line + at] : undefined);
    }
    [offset, line] = [hunk.to, line + replaced];
  }
  keep(old.length);
  let last = oldEnds[0] ?? '\n';
  const restore = (whole: string, index: number): string => {
    const end = ends[index] ?? last;
    // An empty line's LF would join a CR before it into one line end.
    if (!(index > 0 && last === '\r' && whole === '\n' && end === '\n')) last = end;
    return whole.endsWith('\n') ? whole.slice(0, -1) + last : whole;
  };
  return splitLines(text).map(restore).join('');
}
