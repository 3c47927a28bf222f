import { splitsPair, utf8Length } from '@crabrix/project';
import { LENGTHS } from '../rpc/messages.ts';
import type { Diagnostic, Pause } from './engine.ts';

const FRAMES_BYTES = 16 * 1024;
const LOCALS_BYTES = 96 * 1024;

/** At most `length` code units from `start`, never ending in half a character. */
export function sliceWhole(text: string, start: number, length: number): string {
  const end = Math.min(text.length, start + length);
  return text.slice(start, splitsPair(text, end) ? end - 1 : end);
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

export function clipDiagnostic(diagnostic: Diagnostic): Diagnostic {
  const { code, message, rendered } = diagnostic;
  return {
    ...diagnostic,
    code: code && clip(code, LENGTHS.name),
    message: clip(message, LENGTHS.message),
    rendered: clip(rendered, LENGTHS.rendered),
  };
}

/** Makes a pause fit one message. Every local keeps its row, and long values give way. */
export function clipPause({ location, frames, locals }: Pause): Pause {
  const cut = (length: number): Pause['locals'] =>
    locals.map(({ name, type, value }) => ({
      name: clip(name, LENGTHS.name),
      type: clip(type, Math.min(length, LENGTHS.message)),
      value: clip(value, length),
    }));
  let length = LENGTHS.value;
  while (length > 32 && fitting(cut(length), 0, LOCALS_BYTES).length < locals.length) length >>= 1;
  const named = frames.map((frame) => ({ ...frame, name: clip(frame.name, LENGTHS.name) }));
  return { location, frames: fitting(named, 0, FRAMES_BYTES), locals: fitting(cut(length), 0, LOCALS_BYTES) };
}
