import { type Bytes, sha256 } from '@crabrix/protocol';
import { toBase64UrlEncoded } from 'lib0/buffer';
import { countLines } from '../text/text.ts';
import { decodeText, formatText, PLAIN, type TextFormat } from './encoding.ts';

/** What the document says of a blob, so that a file can be listed, hashed and deleted without fetching it. */
export interface Descriptor {
  /** Of the bytes. A blob that does not match it is not used. */
  readonly digest: string;
  /** The content's hash, which is the digest unless line ends are mixed. */
  readonly hash: string;
  readonly bytes: number;
  readonly lines: number;
  /** Absent for a binary file. */
  readonly format: TextFormat | undefined;
  /** Sets a later blob of a file apart from an equal one that was dropped. */
  readonly salt: string;
}

const [CRLF, BOM, MIXED, BINARY] = [1, 2, 4, 8];
const DIGEST = /^[\w-]{22}$/;

export function digestOf(data: Bytes | string): string {
  return toBase64UrlEncoded(sha256(data).subarray(0, 16));
}

/** Equal to the digest of the saved bytes, where those follow from the text alone. */
export function hashText(text: string, format: TextFormat, templateDigest = ''): string {
  return digestOf(formatText(text, format) + (format.mixed ? `\0${templateDigest}` : ''));
}

export function describeBytes(data: Bytes): Descriptor {
  const digest = digestOf(data);
  const { text = '', ...format } = decodeText(data) ?? { text: undefined };
  const isText = 'eol' in format;
  return {
    digest,
    hash: isText && format.mixed ? hashText(text, format, digest) : digest,
    bytes: data.length,
    lines: countLines(text),
    format: isText ? format : undefined,
    salt: '',
  };
}

export function writeFormat({ eol, bom, mixed }: TextFormat): number {
  return (eol === '\r\n' ? CRLF : 0) | (bom ? BOM : 0) | (mixed ? MIXED : 0);
}

export function readFormat(flags: number): TextFormat {
  return flags === 0 ? PLAIN : { eol: flags & CRLF ? '\r\n' : '\n', bom: !!(flags & BOM), mixed: !!(flags & MIXED) };
}

export function writeDescriptor({ digest, hash, bytes, lines, format, salt }: Descriptor): (string | number)[] {
  const rare = salt || hash !== digest ? [hash, salt] : [];
  return [digest, bytes, lines, format ? writeFormat(format) : BINARY, ...rare];
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && (value as number) >= 0;
const isDigest = (value: unknown): value is string => typeof value === 'string' && DIGEST.test(value);

export function readDescriptor(value: unknown): Descriptor | undefined {
  if (!Array.isArray(value)) return undefined;
  const [digest, bytes, lines, flags, hash = digest, salt = '']: unknown[] = value;
  if (!isDigest(digest) || !isDigest(hash) || typeof salt !== 'string') return undefined;
  if (!isCount(bytes) || !isCount(lines) || !isCount(flags)) return undefined;
  return { digest, hash, bytes, lines, format: flags & BINARY ? undefined : readFormat(flags), salt };
}
