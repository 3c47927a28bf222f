import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { startValkey } from './servers.ts';

/** A TCP proxy whose answers come `delayMs` late, and not at all while it is stalled. */
async function distantPort(port: number, delayMs: number) {
  const answering: Socket[] = [];
  const server = createServer({ noDelay: true }, (client) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    answering.push(far);
    client.on('error', () => {}).pipe(far);
    far.on('data', (data) => setTimeout(() => client.write(data), delayMs));
    far.on('error', () => {}).on('close', () => client.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const stall = (stalled: boolean) => answering.map((far) => (stalled ? far.pause() : far.resume()));
  return { port: (server.address() as AddressInfo).port, stall };
}

test('on a stalled link a read says that it may be out of date, and stops saying so once the relay answers', async () => {
  const port = await freePort();
  const proxy = await distantPort(port, 0);
  const { ada, link } = await startRoom({}, { port });
  const bo = await joined(link.replace(`:${port}/`, `:${proxy.port}/`));
  proxy.stall(true);
  const { revision } = await ada.apply({ expectedRevision: (await ada.status()).revision, name: 'Renamed' });
  expect(await bo.status()).toMatchObject({ name: 'Demo', connected: false });
  expect(bo.warning).toContain('may be out of date');
  expect(await bo.status({ waitMs: 1 })).toMatchObject({ connected: false });
  expect(await Promise.all([bo.read('main.rs'), bo.snapshot(), bo.search('main')])).toMatchObject(
    Array(3).fill({ stale: true }),
  );
  proxy.stall(false);
  await expect.poll(() => bo.status()).toMatchObject({ revision, connected: true });
  await expect.poll(async () => [(await bo.read('main.rs')).stale, bo.warning]).toEqual([undefined, undefined]);
});

describeWith('valkey-server', 'through a second relay that is far from the store', (valkeyServer) => {
  test('a read has what was saved through the first', async () => {
    const valkey = await startValkey(valkeyServer);
    const { relay, ada, link } = await startRoom({}, { store: valkey.url });
    const far = await startRelay({ store: `redis://127.0.0.1:${(await distantPort(valkey.port, 20)).port}` });
    const bo = await joined(link.replace(relay.url, far.url));
    for (let round = 0; round < 15; round++) {
      await ada.apply({ expectedRevision: (await ada.status()).revision, name: `Round ${round}` });
      const { name, connected } = await bo.status();
      // A machine that is busy enough may take over a second, which the status then admits.
      if (connected) expect(name).toBe(`Round ${round}`);
    }
    await expect.poll(async () => (await bo.status()).connected).toBe(true);
  });
});
