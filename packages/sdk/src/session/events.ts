import type { Emitter } from '@crabrix/room';
import { tunnelEvent } from '../connection/handoff.ts';
import type { CrabrixEvents } from '../types/rooms.ts';
import type { RoomSession } from './session.ts';
import { people } from './status.ts';

/** Passes a room's events on in their public form. What nobody listens for is not computed. */
export function forwardEvents(session: RoomSession, events: Emitter<CrabrixEvents>): void {
  const { room } = session;
  let announced = room.view().revision;
  room.on('change', () => {
    if (!events.isHeard('change') || room.view().revision === announced) return;
    announced = room.view().revision;
    events.emit('change', { revision: announced });
  });
  room.transfers.on('progress', (progress) => events.emit('progress', progress));
  room.presence.on('change', () => {
    if (events.isHeard('presence')) events.emit('presence', people(room));
  });
  room.activity.on('event', (event) => {
    if ((event.kind !== 'message' && event.kind !== 'question') || event.own) return;
    events.emit(event.kind, { by: event.by.name, at: new Date(event.at).toJSON(), text: event.text });
  });
  const { publicAddress } = session;
  publicAddress?.on('change', ({ moved }) => events.emit('tunnel', tunnelEvent(room, publicAddress, moved)));
  let wasLocked = room.door.locked;
  room.door.on('change', () => {
    if (room.door.locked === wasLocked) return;
    wasLocked = room.door.locked;
    events.emit('lock', { locked: wasLocked });
  });
  let wasConnected = true;
  room.on('connectionState', (connectionState) => {
    const error = 'cause' in connectionState ? connectionState.cause : undefined;
    if (wasConnected !== !error) events.emit('connection', { connected: !error, error });
    wasConnected = !error;
    if (error && session.hasEnded) {
      events.emit('ended', { error });
    }
  });
  events.emit('connection', { connected: true });
}
