import { CrabrixError, decode, type Limits, refusalError, relayFrame, socketUrl, systemClock } from '@crabrix/protocol';
import type { Dial, Environment } from '@crabrix/room';

/** The front page's address, with a slash at the end. The page talks to no other relay than the one that served it. */
export const HOME = new URL('.', location.href).href;
export const RELAY = HOME.slice(0, -1);

const dial: Dial = (url, listener) => {
  const socket = new WebSocket(url);
  const over = new AbortController();
  const { signal } = over;
  let opened = false;
  const close = (): void => {
    over.abort();
    socket.close();
  };
  const lost = (): void => {
    close();
    listener.closed(opened ? undefined : new CrabrixError('NETWORK_UNREACHABLE', 'The WebSocket did not open.'));
  };
  socket.binaryType = 'arraybuffer';
  socket.onopen = () => {
    opened = true;
  };
  socket.addEventListener('message', ({ data }) => listener.message(new Uint8Array(data)), { signal });
  socket.addEventListener('close', lost, { signal });
  // The browser often knows seconds before the heartbeat does.
  addEventListener('offline', lost, { signal });
  return { send: (frame) => socket.send(frame), close };
};

export const environment: Environment = { dial, clock: systemClock, random: Math.random };

/** What the relay allows in a new room, from its greeting. Fails if it makes none. */
export function relayLimits(): Promise<Limits> {
  return new Promise((resolve, reject) => {
    const fail = (cause?: CrabrixError): void =>
      reject(cause ?? new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not greet this page.'));
    const socket = dial(socketUrl(RELAY), {
      closed: fail,
      message(data) {
        socket.close();
        const frame = decode(relayFrame, data);
        if (frame?.type === 'refusal') fail(refusalError(frame.reason, frame.status));
        else if (frame?.type !== 'greeting') fail();
        else if (frame.joinOnly) fail(refusalError('join-only'));
        else resolve(frame.limits);
      },
    });
  });
}
