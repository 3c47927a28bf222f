import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** A TCP proxy that keeps every byte, by connection and direction. */
export async function startTap(port: number) {
  const streams: { toRelay: Buffer[]; toClient: Buffer[] }[] = [];
  const server = createServer((client) => {
    const relay = connect(port, '127.0.0.1');
    const stream = { toRelay: [] as Buffer[], toClient: [] as Buffer[] };
    streams.push(stream);
    for (const [from, to, kept] of [
      [client, relay, stream.toRelay],
      [relay, client, stream.toClient],
    ] as const) {
      from.on('data', (data) => kept.push(data)).on('error', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, streams };
}
