import type { Cancel } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { GRACE_MS } from '../limits.ts';
import { announced } from './announcement.ts';
import type { Peer } from './identity.ts';

/**
 * Calls `gone` once: when the peer or this participant leaves, when another identity appears in the peer's seat,
 * as after a reload, or when either has been away for longer than the grace.
 */
export function watchPeer(room: Room, peer: Peer, gone: () => void): Cancel {
  const { clock } = room.environment;
  let away: { since: number; cancel: Cancel } | undefined;
  const stop = (): void => {
    away?.cancel();
    for (const unsubscribe of subscriptions) unsubscribe();
  };
  const end = (): void => {
    stop();
    gone();
  };
  const look = (): void => {
    const key = announced(room.presence.get(peer.seat), 'identity')?.key;
    // A sleeping device fires its timers late, so the clock decides.
    const tooLong = away && clock.now() - away.since > GRACE_MS;
    if (tooLong || room.connectionState.name === 'closed' || (key && key !== peer.key)) end();
    else if (key && room.connectionState.name === 'connected') {
      away?.cancel();
      away = undefined;
    } else away ??= { since: clock.now(), cancel: clock.after(GRACE_MS, end) };
  };
  const subscriptions = [
    room.on('connectionState', look),
    room.on('seat', end),
    room.presence.on('state', ({ participant }) => participant.id === peer.seat && look()),
    room.presence.on('leave', ({ participant, deliberate }) => {
      if (participant.id === peer.seat) (deliberate ? end : look)();
    }),
    clock.after(0, look),
  ];
  return stop;
}
