import { type FileView, indexOfPath, type ProjectView, totalBytes } from '@crabrix/project';
import { ROOM_FORMAT } from '@crabrix/protocol';
import type { RoomSession } from '../session/session.ts';
import type { Snapshot, SnapshotOptions } from '../types/rooms.ts';
import { Budget, lengthOf } from './budget.ts';
import { matching } from './glob.ts';
import { briefListing, fileRow, listing, type Shown } from './listing.ts';

/** A page leaves out the text of a larger file. With its line ends and quotes escaped, it might not fit alone. */
const MAX_PAGED_BYTES = 14_000;
const ROW_LENGTH = 100;
const RECOVERY_TEXT_BYTES = 2000;

/** What a snapshot covers, as far as sizes tell. */
function cover(view: ProjectView, { glob, cursor, brief, includeRecoveryText }: SnapshotOptions) {
  const all = matching(view.files, glob);
  const rest = all.slice(indexOfPath(all, cursor ?? ''));
  const recovery = cursor ? [] : matching(view.recovery, glob);
  const budget = Budget.for(brief, view);
  const hasText = ({ binary, bytes }: FileView): boolean => !binary && (!budget || bytes <= MAX_PAGED_BYTES);
  let left = budget?.left ?? Number.POSITIVE_INFINITY;
  const overflows = (file: FileView): boolean => {
    left -= ROW_LENGTH + (hasText(file) ? file.bytes : 0);
    return left < 0;
  };
  const count = rest.findIndex(overflows);
  const files = count < 0 ? rest : rest.slice(0, count);
  const isSmall = !budget || totalBytes(recovery) <= RECOVERY_TEXT_BYTES;
  const texts = [...files, ...(includeRecoveryText && isSmall ? recovery : [])].filter(hasText);
  return { rest, files, recovery, budget, texts };
}

export async function snapshotOf(session: RoomSession, options: SnapshotOptions): Promise<Snapshot> {
  const pick = (view: ProjectView): FileView[] => cover(view, options).texts;
  const view = session.handOut(await session.room.loadedView({ pick, signal: options.signal }));
  const { revision, name, entryFile, edition, blocked } = view;
  const { rest, files, recovery, budget, texts: loaded } = cover(view, options);
  const texts = new Map(loaded.map(({ id, text }) => [id, text]));
  const aside: Shown = { files: [], recovery, blocked };
  const listed = budget ? briefListing(aside, budget, 0) : listing(aside);
  const recovered = listed.recovery.map((row) => {
    const text = texts.get(row.id);
    return text === undefined || budget?.affords(text) === false ? row : { ...row, text };
  });
  const page: FileView[] = [];
  for (const file of files) {
    const entry = () => [fileRow(file), file.path, texts.get(file.id) ?? ''];
    if (budget && page.length === 0 && lengthOf(entry()) > budget.left) texts.delete(file.id);
    if (budget?.affords(entry()) === false) break;
    page.push(file);
  }
  const tooLarge = page.filter(({ id, binary }) => !binary && !texts.has(id)).map(({ path }) => path);
  const nextCursor = rest[page.length]?.path;
  const withText = page.flatMap(({ id, path }) => (texts.has(id) ? [[path, texts.get(id) as string]] : []));
  return {
    revision,
    ...(session.hasEnded && { ended: true }),
    format: ROOM_FORMAT,
    ...(nextCursor && { nextCursor }),
    ...(tooLarge.length > 0 && { tooLarge }),
    files: page.map(fileRow),
    recovery: recovered,
    blocked: listed.blocked,
    document: { name, entryFile, edition, files: Object.fromEntries(withText) },
  };
}
