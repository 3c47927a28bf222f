import { decode, relayFrame } from '@crabrix/protocol';
import type { Page, WebSocketRoute } from 'playwright-core';

/**
 * Stands between the relay and the sockets that a page opens after its next load. `passes` is asked about each frame
 * from the relay by its type, and about each from the page as `sent`.
 */
export async function wireOf(page: Page) {
  const ends: WebSocketRoute[] = [];
  const wire = {
    passes: (_type: string | undefined) => true,
    /** An outage that both ends notice. `setOffline` may hold back the page's close, and still answers pings. */
    async cut() {
      wire.passes = () => false;
      await Promise.all(ends.splice(0).map((end) => end.close()));
    },
    mend() {
      wire.passes = () => true;
    },
  };
  await page.routeWebSocket(/socket/, (socket) => {
    // Otherwise a new socket would lose its greeting, and wait long for it.
    if (!wire.passes('greeting')) return socket.close();
    const relay = socket.connectToServer();
    ends.push(relay, socket);
    socket.onMessage((frame) => wire.passes('sent') && relay.send(frame));
    relay.onMessage(
      (frame) => wire.passes(decode(relayFrame, new Uint8Array(frame as Buffer))?.type) && socket.send(frame),
    );
  });
  return wire;
}
