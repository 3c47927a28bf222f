import { CrabrixError } from '@crabrix/protocol';
import { SerialQueue } from '@crabrix/room';
import type { RoomSession } from './session.ts';

const QUEUE_MS = 10_000;

/** Gives each of a client's overlapping calls the session that it was meant for, in its turn. */
export class CallOrder {
  session: RoomSession | undefined;
  readonly #queue = new SerialQueue();
  /** Reads wait for the switches before them, but not for edits, which may be waiting on the network. */
  #switched: Promise<unknown> = Promise.resolve();
  /** A switch waits for the reads before it. */
  #reads: Promise<void> = Promise.resolve();

  constructor(private readonly closing: AbortSignal) {}

  leave(): void {
    const session = this.session;
    this.session = undefined;
    session?.room.leave();
  }

  /** Its room may have ended. */
  lastSession(): RoomSession {
    this.closing.throwIfAborted();
    if (!this.session) throw new CrabrixError('NOT_CONNECTED', 'This client is in no room.');
    return this.session;
  }

  /** Changes rooms, once all earlier calls are done. */
  switch<T>(cancel: AbortSignal | undefined, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const signal = cancel ? AbortSignal.any([this.closing, cancel]) : this.closing;
    const earlier = Promise.all([this.#switched, this.#reads]);
    const turn = this.#queue.run(async () => {
      await earlier;
      signal.throwIfAborted();
      return task(signal);
    });
    this.#switched = turn.catch(() => {});
    return turn;
  }

  /** Runs after the edits and switches before it. */
  edit<T>(task: (session: RoomSession) => T | Promise<T>): Promise<T> {
    const calledAt = Date.now();
    return this.#queue.run(() => {
      const session = stillOpen(this.lastSession());
      const { connectionState } = session.room;
      // Each edit waits for the connection, and those waits must not add up.
      if (connectionState.name === 'reconnecting' && Date.now() - calledAt > QUEUE_MS) throw connectionState.cause;
      return task(session);
    });
  }

  /** Runs in the open room, without asking the relay for news. */
  use<T>(task: (session: RoomSession) => T | Promise<T>): Promise<T> {
    return this.#switched.then(() => task(stillOpen(this.lastSession())));
  }

  /** Runs a read once this client has what others have just saved. `meanwhile` shares that round trip. */
  read<T extends object>(
    task: (session: RoomSession) => T | Promise<T>,
    meanwhile?: (session: RoomSession) => unknown,
  ): Promise<T> {
    const read = this.#switched.then(async () => {
      await Promise.all([this.lastSession().room.refresh(), meanwhile?.(this.lastSession())]);
      const session = this.lastSession();
      const isStale = session.room.mayBeStale && !session.hasEnded;
      const result = await task(session);
      // A status says so by `connected`.
      return isStale && !('connected' in result) ? { ...result, stale: true } : result;
    });
    this.#reads = Promise.allSettled([this.#reads, read]).then(() => {});
    return read;
  }
}

export function stillOpen(session: RoomSession): RoomSession {
  const { connectionState } = session.room;
  if (connectionState.name === 'closed') throw connectionState.cause;
  return session;
}
