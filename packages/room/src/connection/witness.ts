import { type Cancel, type ClientFrameOf, clientFrame, decode, encode, relayFrame, socketUrl } from '@crabrix/protocol';
import type { Environment } from './environment.ts';

const RETRY_MS = 2000;
/** A relay closes a socket that takes no seat well before this. One that has not is gone. */
const SILENT_MS = 60_000;
const IN_BACKGROUND = { unref: true };

/**
 * Sends the creator's signed end to the relay on one socket after another, until the room would have expired. That way
 * a relay that restarts soon learns of the end, and an editor who missed it cannot keep the room alive.
 * It never keeps a process running.
 */
export function witnessEnd(
  relay: string,
  end: ClientFrameOf<'end'>,
  lifetimeMs: number,
  { dial, clock, random }: Environment,
): Cancel {
  let cancel: Cancel;
  const wait = (): void => {
    cancel = clock.after(RETRY_MS * (0.5 + random()), show, IN_BACKGROUND);
  };
  const show = (): void => {
    let isOver = false;
    const retry = (): void => {
      if (isOver) return;
      cancel();
      wait();
    };
    const message = (data: Uint8Array): void => {
      if (!isOver && decode(relayFrame, data)?.type === 'greeting') socket.send(encode(clientFrame, end));
    };
    const socket = dial(socketUrl(relay), { message, closed: retry }, IN_BACKGROUND);
    const cancelSilence = clock.after(SILENT_MS, retry, IN_BACKGROUND);
    cancel = () => {
      isOver = true;
      cancelSilence();
      socket.close();
    };
  };
  wait();
  const cancelExpiry = clock.after(lifetimeMs, () => cancel(), IN_BACKGROUND);
  return () => {
    cancelExpiry();
    cancel();
  };
}
