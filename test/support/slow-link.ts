import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

export interface LinkOptions {
  /** Each way. */
  bitsPerSecond?: number;
  roundTripMs?: number;
}

const SEGMENT_BYTES = 4096;

/** A TCP proxy on loopback that is as slow as a real link, and counts what crosses it. */
export async function slowLink(port: number, { bitsPerSecond = Infinity, roundTripMs = 0 }: LinkOptions = {}) {
  const bytes = { up: 0, down: 0 };
  const sockets = new Set<Socket>();
  const carry = (from: Socket, to: Socket, direction: 'up' | 'down') => {
    let freeAt = 0;
    let delivered = Promise.resolve();
    const deliver = (length: number, act: () => void) => {
      freeAt = Math.max(freeAt, performance.now()) + (length * 8000) / bitsPerSecond;
      const dueAt = freeAt + roundTripMs / 2;
      delivered = delivered.then(async () => {
        const wait = dueAt - performance.now();
        if (wait > 0.5 && !to.destroyed) await new Promise((resolve) => setTimeout(resolve, wait));
        act();
      });
    };
    sockets.add(from.setNoDelay());
    from.on('data', (data) => {
      for (let at = 0; at < data.length; at += SEGMENT_BYTES) {
        const segment = data.subarray(at, at + SEGMENT_BYTES);
        deliver(segment.length, () => {
          bytes[direction] += segment.length;
          to.write(segment);
        });
      }
    });
    from.on('error', () => {}).on('close', () => deliver(0, () => to.end()));
  };
  const server = createServer((client) => {
    const relay = connect(port, '127.0.0.1');
    carry(client, relay, 'up');
    carry(relay, client, 'down');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    bytes,
    /** A room's link, through this proxy. */
    through: (link: string) => url + link.slice(link.indexOf('/r#')),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
