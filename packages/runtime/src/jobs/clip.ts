import { splitsPair, utf8Length } from '@crabrix/project';
import { MAX_PATH_LENGTH } from '../limits.ts';
import { LENGTHS } from '../rpc/messages.ts';
import type { Diagnostic, Pause, TestCase } from './engine.ts';

const FRAMES_BYTES = 16 * 1024;
const LOCALS_BYTES = 96 * 1024;

/** At most `length` code units from `start`, never ending in half a character. */
export function sliceWhole(text: string, start: number, length: number): string {
  const end = Math.min(text.length, start + length);
  return text.slice(start, splitsPair(text, end) ? end - 1 : end);
}

export function* piecesOf(text: string, length: number): Generator<string> {
  for (let at = 0; at < text.length; ) {
    const piece = sliceWhole(text, at, length);
    yield piece;
    at += piece.length;
  }
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${sliceWhole(text, 0, length - 1)}…` : text;
}

/** The items from `start` whose JSON fits in `bytes`, and always the first of them. */
export function fitting<Item>(items: readonly Item[], start: number, bytes: number): Item[] {
  let end = start;
  for (let left = bytes; end < items.length; end++) {
    left -= utf8Length(JSON.stringify(items[end])) + 1;
    if (left < 0 && end > start) break;
  }
  return items.slice(start, end);
}

/** Halves `length` until what `cut` makes of it fits in `bytes`, or is too short to halve. */
function shrunk<Value>(length: number, bytes: number, cut: (length: number) => Value): Value {
  const value = cut(length);
  return length <= 32 || utf8Length(JSON.stringify(value)) <= bytes ? value : shrunk(length >> 1, bytes, cut);
}

export function clipDiagnostic(diagnostic: Diagnostic, bytes: number): Diagnostic {
  const { code, message, rendered } = diagnostic;
  return shrunk(LENGTHS.rendered, bytes, (length) => ({
    ...diagnostic,
    code: code && clip(code, LENGTHS.name),
    message: clip(message, Math.min(length, LENGTHS.message)),
    rendered: clip(rendered, length),
  }));
}

/** Keeps both ends, since a test's panic comes after whatever it printed. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const half = (length - 3) >> 1;
  return `${text.slice(0, half)}\n…\n${text.slice(-half)}`.toWellFormed();
}

export function clipTest(test: TestCase, bytes: number): TestCase {
  const { name, suite, output } = test;
  return shrunk(LENGTHS.value, bytes, (length) => ({
    ...test,
    name: clip(name, MAX_PATH_LENGTH),
    ...(suite && { suite: clip(suite, MAX_PATH_LENGTH) }),
    ...(output && { output: clipMiddle(output, length) }),
  }));
}

/** Makes a pause fit in `bytes`. Every local keeps its row if it can, and long values give way. */
export function clipPause({ location, frames, locals }: Pause, bytes: number): Pause {
  const localsBytes = Math.min(LOCALS_BYTES, (bytes * 3) / 4);
  const short = shrunk(LENGTHS.value, localsBytes, (length) =>
    locals.map(({ name, type, value }) => ({
      name: clip(name, LENGTHS.name),
      type: clip(type, Math.min(length, LENGTHS.message)),
      value: clip(value, length),
    })),
  );
  const named = frames.map((frame) => ({ ...frame, name: clip(frame.name, LENGTHS.name) }));
  return {
    location,
    frames: fitting(named, 0, Math.min(FRAMES_BYTES, bytes / 4)),
    locals: fitting(short, 0, localsBytes),
  };
}
