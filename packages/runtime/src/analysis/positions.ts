import { diffText, type FileView, fileById, type Project, type Splice, startDeadline } from '@crabrix/project';
import type { Room } from '@crabrix/room';
import type { Cursor } from '../rpc/questions.ts';

export function cursorAt(project: Project, fileId: string, offset: number): Cursor {
  return { fileId, after: offset > 0 ? project.position(fileId, offset - 1) : undefined };
}

/** Undefined until the character that it names has arrived. */
export function offsetOfCursor(project: Project, { fileId, after }: Cursor): number | undefined {
  if (after === undefined) return 0;
  const offset = project.offset(fileId, after);
  return offset === undefined ? undefined : offset + 1;
}

function moved(offset: number, splices: readonly Splice[]): number {
  let drift = 0;
  for (const { from, to, text } of splices) {
    if (offset < to) return Math.min(offset, from) + drift;
    drift += text.length - (to - from);
  }
  return offset + drift;
}

/** For one answer: positions for offsets in files as they were when the question was put. */
export function positionsIn(room: Room): (file: FileView, offset: number) => unknown {
  const since = new Map<string, Splice[]>();
  return (file, offset) => {
    const now = fileById(room.view(), file.id);
    if (!now?.loaded || now.binary) return undefined;
    const key = file.hash + now.hash;
    const splices = since.get(key) ?? diffText(file.text, now.text, startDeadline());
    since.set(key, splices);
    return room.project.position(file.id, moved(offset, splices));
  };
}
