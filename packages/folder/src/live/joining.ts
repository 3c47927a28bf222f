import { type FileView, fileAt, type ProjectView, sameContent } from '@crabrix/project';
import { arrival } from '../reconcile/incoming.ts';
import { type Base, isInStep, type Seen, sameBytes, type Version } from '../reconcile/state.ts';
import { Hold } from './held.ts';

export function baseOf({ data, executable }: Version, id: string): Base {
  return { id, data, executable, history: [], fromRoom: false, admitted: false };
}

/** How a path differs between a room and a folder that have no base in common. */
export function differenceAt(path: string, seen: Seen, view: ProjectView): Hold | undefined {
  const file = fileAt(view, path);
  const before = seen.state === 'file' ? baseOf(seen, file?.id ?? '') : undefined;
  if (seen.state === 'unshared' || (file && before ? isInStep(file, before) : !file && !before)) return undefined;
  const reason = !file ? 'it is only in this folder' : before ? 'it differs from the room' : 'it is only in the room';
  return new Hold({ path, before, after: file && arrival(file, before) }, reason, 'difference');
}

/** Whether the folder has nothing of its own at a path: no file, or the one that the room began with. */
export function isOnlyBehind({ change: { before } }: Hold, file: FileView | undefined): boolean {
  const first = file?.original?.content;
  if (!file || !before) return !!file;
  return !!first?.loaded && !sameContent(first, file) && sameBytes(first.data(), before.data);
}
