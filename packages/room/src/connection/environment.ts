import type { Bytes, Clock, CrabrixError } from '@crabrix/protocol';

export interface Socket {
  /** Called only after a first message has arrived. */
  send(frame: Bytes): void;
  /** Sends what is queued if it can, and never keeps the process alive. */
  close(): void;
  /** What it means that no first message has come, if the socket can tell how far it got. */
  stall?(): CrabrixError | undefined;
}

export interface SocketListener {
  message(frame: Bytes): void;
  /** Called once, with the cause when it is known. */
  closed(cause?: CrabrixError): void;
}

/** Opens a WebSocket. It calls the listener only after it has returned. With `unref`, it keeps no process running. */
export type Dial = (url: string, listener: SocketListener, options?: { unref: boolean }) => Socket;

/** All that a room client takes from the world around it. */
export interface Environment {
  dial: Dial;
  clock: Clock;
  /** From 0 up to 1, for jitter. */
  random(): number;
  /** Hears of each failed attempt to get back into a room, and may start the relay again. */
  revive?(relay: string, cause: CrabrixError): void;
}
