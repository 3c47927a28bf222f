import { ChangeSet, Text } from '@codemirror/state';
import { diffText, type FileView, fileAt, fileById, type ProjectView, startDeadline } from '@crabrix/project';
import { offsetAt } from '../../editor/editor.ts';
import type { Session } from '../../room/session.ts';

export interface Place {
  path: string;
  line: number;
  column?: number;
}

export function textOf(file: FileView | undefined): Text | undefined {
  return file?.loaded && !file.binary ? Text.of(file.text.split('\n')) : undefined;
}

export function changesFrom(before: Text, after: Text): ChangeSet {
  const splices = before.eq(after) ? [] : diffText(before.toString(), after.toString(), startDeadline());
  const changes = splices.map(({ from, to, text }) => ({ from, to, insert: text }));
  return ChangeSet.of(changes, before.length, '\n');
}

/** Where a place in an earlier state of the project is now, after any edits and moves. Undefined if its file is gone. */
export async function placeNow(session: Session, source: ProjectView, place: Place): Promise<Place | undefined> {
  const then = fileAt(source, place.path);
  const current = (): FileView | undefined => then && fileById(session.currentView(), then.id);
  const opened = current();
  if (!then || !opened) return undefined;
  await session.room.load([then, opened]);
  const now = current();
  const [before, after] = [textOf(then), textOf(now)];
  if (!now || now.deleted) return undefined;
  if (!before || !after) return { ...place, path: now.path };
  const offset = changesFrom(before, after).mapPos(offsetAt(before, place.line, place.column ?? 1), 1);
  const { number, from } = after.lineAt(offset);
  return { path: now.path, line: number, column: [...after.sliceString(from, offset)].length + 1 };
}
