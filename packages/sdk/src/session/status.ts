import { fileById, type ProjectView } from '@crabrix/project';
import { ROOM_FORMAT } from '@crabrix/protocol';
import { type ActivityEvent, isJoinOrLeave, type Room } from '@crabrix/room';
import { folderStatus } from '../folder/status.ts';
import { Budget } from '../reading/budget.ts';
import { matching } from '../reading/glob.ts';
import { briefListing, listing } from '../reading/listing.ts';
import type { CrabrixEvents, RoomEvent, Status, StatusOptions } from '../types/rooms.ts';
import { describeDiff, type RoomSession } from './session.ts';

/** Typing wakes a waiting caller only after this long without a key, so that it does not fix half-typed code. */
const TYPING_PAUSE_MS = 1500;
const RECENT_EVENTS = 100;
const RECENT_JOINS_AND_LEAVES = 20;
const BRIEF_PATHS = 10;
const BRIEF_HELD = 5;
/** The characters of a brief status that each part may take. A tree that was not asked for by a glob stays small. */
const SHARES = { participants: 2500, selections: 1500, events: 6000, diff: 7000, tree: 3000 };

export function people(room: Room): CrabrixEvents['presence'] {
  const everyone = [room.presence.self, ...room.presence.others()];
  return {
    participants: everyone.map(({ id, name, mode, self, assistant, folder }) => {
      const { canRun, ...about } = assistant ?? {};
      return { id, name, mode, self, ...about, ...(folder && !self && { held: folder.held.slice(0, BRIEF_HELD) }) };
    }),
    selections: everyone.flatMap(({ name, fileId, selection }) => {
      const file = selection && fileById(room.view(), fileId ?? '');
      if (!file || file.deleted) return [];
      const [anchor, head] = [selection.anchor, selection.head].map((end) => room.project.offset(file.id, end));
      return anchor === undefined || head === undefined ? [] : [{ name, path: file.path, anchor, head }];
    }),
  };
}

function publicEvent(event: ActivityEvent, view: ProjectView, maxPaths?: number): RoomEvent {
  const stamp = { by: event.by.name, at: new Date(event.at).toJSON() };
  switch (event.kind) {
    case 'edit': {
      const all = event.fileIds.flatMap((id) => fileById(view, id)?.path ?? []).sort();
      const paths = all.slice(0, maxPaths);
      return {
        kind: 'edit',
        ...stamp,
        paths,
        ...(paths.length < all.length && { morePaths: all.length - paths.length }),
      };
    }
    case 'message':
    case 'question':
      return { kind: event.kind, ...stamp, text: event.text };
    case 'run':
      return { kind: 'run', ...stamp, outcome: event.outcome, diagnostics: event.diagnostics, preview: event.preview };
    default:
      return { kind: event.kind, ...stamp };
  }
}

function recentEvents({ activity: { events } }: Room): ActivityEvent[] {
  const crowding = new Set(events.filter(isJoinOrLeave).slice(0, -RECENT_JOINS_AND_LEAVES));
  return events.filter((event) => !crowding.has(event)).slice(-RECENT_EVENTS);
}

function othersAfter(room: Room, sequence: number): ActivityEvent[] {
  return room.activity.events.filter((event) => event.sequence > sequence && !event.own);
}

/** A cursor is this session's ID, the last event's number and the revision. Another session's numbers mean nothing here. */
function readCursor(session: RoomSession, cursor: string): { sequence: number; revision: string; isWhole: boolean } {
  const [id, digits, revision = ''] = cursor.split('.');
  const isOurs = id === session.id && /^\d+$/.test(digits ?? '');
  const sequence = isOurs ? Number(digits) : 0;
  return { sequence, revision, isWhole: isOurs && sequence >= session.room.activity.forgotten };
}

export async function waitForOthers(session: RoomSession, { since, waitMs = 0, signal }: StatusOptions): Promise<void> {
  const { room } = session;
  const sequence = since ? readCursor(session, since).sequence : room.activity.sequence;
  const giveUpAt = room.now() + waitMs;
  while (room.connectionState.name !== 'closed') {
    signal?.throwIfAborted();
    const events = othersAfter(room, sequence);
    if (events.some((event) => event.kind !== 'edit' || !event.typing)) return;
    const wakeAt = Math.min(giveUpAt, (events.at(-1)?.at ?? giveUpAt) + TYPING_PAUSE_MS);
    if (wakeAt <= room.now()) return;
    const seen = room.activity.sequence;
    const isNews = (): boolean => room.activity.sequence > seen || room.connectionState.name === 'closed';
    await room.watch.until(isNews, wakeAt - room.now(), signal);
  }
}

/** Heeds `includeDiff`, for which content may have to be fetched first. */
export async function statusWithDiff(session: RoomSession, options: StatusOptions): Promise<Status> {
  const { room } = session;
  const revision = options.includeDiff && options.since ? readCursor(session, options.since).revision : undefined;
  if (revision === undefined) return statusOf(session, options);
  const before = await session.recall(revision, room.view());
  return statusOf(session, options, describeDiff(before, room.view()));
}

export function statusOf(session: RoomSession, { since, glob, brief }: StatusOptions = {}, diff?: string): Status {
  const { room } = session;
  const cursor = since ? readCursor(session, since) : undefined;
  const view = session.handOut();
  const budget = Budget.for(brief, view);
  const { participants: everyone, selections } = people(room);
  const participants = budget?.take(everyone, SHARES.participants) ?? everyone;

  const happened = cursor ? othersAfter(room, cursor.sequence) : recentEvents(room);
  let events = happened.map((event) => publicEvent(event, view, budget && BRIEF_PATHS));
  // After a cursor none may be skipped, so the first come now and the rest later. Without one, the latest matter.
  if (budget && cursor) events = events.slice(0, Math.max(1, budget.take(events, SHARES.events).length));
  else if (budget) events = budget.take(events.toReversed(), SHARES.events).reverse();
  const pending = cursor && happened[events.length];

  const changesOnly = budget && cursor?.isWhole && !glob;
  const named = happened.slice(0, events.length).flatMap((event) => (event.kind === 'edit' ? event.fileIds : []));
  const ids = new Set(named);
  const pick = (files: ProjectView['files']) =>
    changesOnly ? files.filter(({ id }) => ids.has(id)) : matching(files, glob);
  const shown = { files: pick(view.files), recovery: pick(view.recovery), blocked: view.blocked };
  const sized = {
    selections: budget?.take(selections, SHARES.selections) ?? selections,
    ...(diff !== undefined && { diff: budget?.clipDiff(diff, SHARES.diff) ?? diff }),
  };
  return {
    revision: view.revision,
    connected: !room.mayBeStale,
    mode: room.link.mode,
    format: ROOM_FORMAT,
    name: view.name,
    entryFile: view.entryFile,
    edition: view.edition,
    expiresAt: session.expiresAt,
    canEndRoom: room.rights.isCreator,
    locked: room.door.locked,
    ...(changesOnly && { changesOnly: true }),
    ...(budget ? briefListing(shown, budget, glob ? budget.left : SHARES.tree) : listing(shown)),
    ...(session.folder && { folder: folderStatus(session.folder, brief) }),
    participants,
    ...(participants.length < everyone.length && { moreParticipants: everyone.length - participants.length }),
    events,
    ...(cursor && !cursor.isWhole && { eventsIncomplete: true }),
    ...(pending && { moreEvents: true }),
    cursor: `${session.id}.${pending ? pending.sequence - 1 : room.activity.sequence}.${view.revision}`,
    ...sized,
  };
}
