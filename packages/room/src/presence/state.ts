import { pathProblem, readName } from '@crabrix/project';
import { offsetIn, positionIn } from '@crabrix/project/yjs';
import { type Bytes, CrabrixError, type Limits } from '@crabrix/protocol';
import type * as Y from 'yjs';
import { type Assistant, readAssistant } from './assistant.ts';

const MAX_NAME_LENGTH = 40;
/** What sealing adds: a nonce, a flag, a tag, and deflate's own bytes at worst. */
const SEALING_BYTES = 64;

/** Both ends as Yjs relative positions in JSON, so that they move with the text. */
export interface Selection {
  anchor: unknown;
  head: unknown;
}

export interface PresenceState {
  name: string;
  kind: 'person' | 'agent';
  assistant?: Assistant;
  /** The file that the participant has open. */
  fileId?: string;
  selection?: Selection;
  /** The runtime's part, which the runtime checks itself. */
  runtime?: unknown;
  /** The room's changes that have yet to be accepted into the participant's folder: the first few, and how many. */
  folder?: { held: { path: string; reason: string }[]; count: number };
}

/** A label that is safe on one line of a page or terminal, whatever was given. */
export function displayName(name: string): string {
  const oneLine = readName(name, '').replace(/\s+/g, ' ');
  return [...oneLine].slice(0, MAX_NAME_LENGTH).join('') || 'Guest';
}

export function writeState(state: PresenceState, limits?: Limits): Bytes {
  const data = new TextEncoder().encode(JSON.stringify(state));
  if (limits && data.length + SEALING_BYTES > limits.maxPresenceBytes) {
    throw new CrabrixError('LIMIT_EXCEEDED', `A participant's state holds at most ${limits.maxPresenceBytes} bytes.`);
  }
  return data;
}

function readFolderState({ held, count }: { held: Record<string, unknown>[]; count: number }): PresenceState['folder'] {
  const rows = held.flatMap((row) => {
    const isValid = typeof row?.path === 'string' && !pathProblem(row.path);
    return isValid ? { path: row.path as string, reason: readName(row.reason, 'it is held') } : [];
  });
  return { held: rows, count: Number.isSafeInteger(count) ? Math.max(count, rows.length) : rows.length };
}

export function readState(data: Bytes | undefined): PresenceState | undefined {
  try {
    const { name, kind, assistant, fileId, selection, runtime, folder } = JSON.parse(new TextDecoder().decode(data));
    return {
      name: displayName(name),
      kind: kind === 'agent' ? 'agent' : 'person',
      ...(assistant && { assistant: readAssistant(assistant) }),
      fileId: typeof fileId === 'string' ? fileId : undefined,
      selection: selection ? { anchor: selection.anchor, head: selection.head } : undefined,
      runtime,
      ...(Array.isArray(folder?.held) && { folder: readFolderState(folder) }),
    };
  } catch {
    return undefined;
  }
}

export function selectionIn(text: Y.Text, anchor: number, head: number): Selection {
  return { anchor: positionIn(text, anchor), head: positionIn(text, head) };
}

/** Where a peer's selection is in `text`, if it is there at all. */
export function offsetsOf(selection: Selection, text: Y.Text): { anchor: number; head: number } | undefined {
  const [anchor, head] = [offsetIn(text, selection.anchor), offsetIn(text, selection.head)];
  return anchor === undefined || head === undefined ? undefined : { anchor, head };
}
