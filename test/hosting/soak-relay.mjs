// The built relay in a process of its own. It answers each message with its memory after a full collection.
import { createRelay } from '../../dist/relay.js';

const relay = await createRelay({ trustProxy: true, store: process.argv[2] });
process.on('disconnect', () => relay.close());
process.on('message', async () => {
  gc();
  await new Promise(setImmediate);
  gc();
  const { rss, heapUsed, external } = process.memoryUsage();
  process.send({ rss, retained: heapUsed + external, ...(await relay.usage()) });
});
process.send(relay.url);
