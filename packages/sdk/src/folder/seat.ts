import { CrabrixError } from '@crabrix/protocol';
import type { RoomSession } from '../session/session.ts';

export type { RoomSession };

export const sessions = new WeakMap<object, RoomSession>();

/** A client's latest session, for commands that do more in its seat than the public interface offers. */
export function sessionOf(client: object): RoomSession {
  const session = sessions.get(client);
  if (!session) throw new CrabrixError('NOT_CONNECTED', 'This client is in no room.');
  return session;
}
