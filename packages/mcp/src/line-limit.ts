import { Transform } from 'node:stream';

const NEWLINE = 10;
/** How much of either end of a long line is kept. */
const END_BYTES = 1024;

const SCALAR = String.raw`(?:"(?:[^"\\]|\\.)*"|-?\d+)`;
const MEMBER = String.raw`\s*"\w+"\s*:\s*${SCALAR}\s*`;
const OPENING = new RegExp(String.raw`^\s*\{((?:${MEMBER},)*)`);
const CLOSING = new RegExp(String.raw`,((?:${MEMBER},)*${MEMBER})\}\s*$`);

/** A request's ID and method stand before or after its parameters, so its two ends are enough to answer it. */
function requestId(head: string, tail: string): string | number | undefined {
  try {
    const { id, method } = JSON.parse(`{${OPENING.exec(head)?.[1] ?? ''}${CLOSING.exec(tail)?.[1] ?? '"":0'}}`);
    return method === undefined ? undefined : id;
  } catch {
    return undefined;
  }
}

/** Passes lines on as they come, but spoils one that grows past `maxBytes` and skips the rest of it. */
export function lineLimit(maxBytes: number, onSkipped: (id: string | number | undefined) => void): Transform {
  let [length, head, tail] = [0, '', ''];
  const take = (stream: Transform, part: Buffer): void => {
    const isLast = part.at(-1) === NEWLINE;
    const wasWithin = length <= maxBytes;
    if (length < END_BYTES) head += part.toString('utf8', 0, END_BYTES);
    tail =
      (part.length < END_BYTES ? tail.slice(-END_BYTES) : '') +
      part.toString('utf8', Math.max(0, part.length - END_BYTES));
    length += part.length - Number(isLast);
    // No JSON ends in a NUL, and the reader passes over a line that is not JSON.
    if (wasWithin) stream.push(length <= maxBytes ? part : '\0\n');
    if (!isLast) return;
    if (length > maxBytes) onSkipped(requestId(head, tail));
    [length, head, tail] = [0, '', ''];
  };
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0, end = 0; start < chunk.length; start = end) {
        end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
        take(this, chunk.subarray(start, end));
      }
      done();
    },
  });
}
