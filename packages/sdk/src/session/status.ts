import type { ProjectView } from '@crabrix/project';
import { ROOM_FORMAT } from '@crabrix/protocol';
import { type ActivityEvent, offsetsOf, type Room } from '@crabrix/room';
import type { CrabrixEvents, Listing, RoomEvent, Status, StatusOptions } from '../types/rooms.ts';
import type { RoomSession } from './session.ts';

/** Typing wakes a waiting caller only after this long without a key, so that it does not fix half-typed code. */
const TYPING_PAUSE_MS = 1500;
const RECENT_EVENTS = 100;

export function listing({ files, recovery, blocked }: ProjectView, includeRecoveryText = false): Listing {
  return {
    files: files.map(({ id, path, bytes, conflict }) => ({ id, path, bytes, conflict })),
    recovery: recovery.map(({ id, path, bytes, conflict, orphan, text }) => ({
      ...{ id, path, bytes, conflict, orphan },
      ...(includeRecoveryText && { text }),
    })),
    blocked: structuredClone(blocked),
  };
}

export function people(room: Room): CrabrixEvents['presence'] {
  const everyone = [room.presence.self, ...room.presence.others()];
  return {
    participants: everyone.map(({ id, name, mode, self }) => ({ id, name, mode, self })),
    selections: everyone.flatMap(({ name, fileId, selection }) => {
      const file = selection && room.view().files.find(({ id }) => id === fileId);
      const text = file && room.project.text(file.id);
      const offsets = text && offsetsOf(selection, text);
      return offsets ? [{ name, path: file.path, ...offsets }] : [];
    }),
  };
}

function publicEvent(event: ActivityEvent, view: ProjectView): RoomEvent {
  const stamp = { by: event.by.name, at: new Date(event.at).toJSON() };
  switch (event.kind) {
    case 'edit': {
      const touched = [...view.files, ...view.recovery].filter(({ id }) => event.fileIds.includes(id));
      return { kind: 'edit', ...stamp, paths: touched.map(({ path }) => path) };
    }
    case 'message':
      return { kind: 'message', ...stamp, text: event.text };
    case 'run':
      return { kind: 'run', ...stamp, outcome: event.outcome, diagnostics: event.diagnostics, preview: event.preview };
    default:
      return { kind: event.kind, ...stamp };
  }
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

export function statusOf(session: RoomSession, { since, includeDiff }: StatusOptions = {}): Status {
  const { room } = session;
  const cursor = since ? readCursor(session, since) : undefined;
  const diff = cursor && includeDiff ? session.diffSince(cursor.revision, room.view()) : undefined;
  const view = session.handOut();
  const events = cursor ? othersAfter(room, cursor.sequence) : room.activity.events.slice(-RECENT_EVENTS);
  return {
    revision: view.revision,
    connected: room.connectionState.name === 'connected',
    mode: room.link.mode,
    format: ROOM_FORMAT,
    name: view.name,
    entryFile: view.entryFile,
    edition: view.edition,
    expiresAt: session.expiresAt,
    canEndRoom: room.rights.isCreator,
    ...listing(view),
    ...people(room),
    events: events.map((event) => publicEvent(event, view)),
    ...(cursor && !cursor.isWhole && { eventsIncomplete: true }),
    cursor: `${session.id}.${room.activity.sequence}.${view.revision}`,
    ...(diff !== undefined && { diff }),
  };
}
