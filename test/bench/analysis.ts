// What a room adds to rust-analyzer's completion: `npm run bench:analysis -- DIR FILE 'WORDS' 'TYPED'`.
// A guest types TYPED after WORDS in FILE, a key at a time, and asks after each. The relay and both ends share this process.
import { findAnalyzer } from '@crabrix/engine/node';
import { fileAt } from '@crabrix/project';
import { parseLink } from '@crabrix/protocol';
import { createRelay } from '@crabrix/relay';
import { joinRoom } from '@crabrix/room';
import { Runtime } from '@crabrix/runtime';
import { AnalysisClient, AnalysisProvider, cursorAt } from '@crabrix/runtime/analysis';
import { environment } from '@crabrix/sdk/environment';
import { Server } from '../../packages/engine/src/native/analyzer/server.ts';
import { crabrix } from '../support/commands.ts';
import { slowLink } from '../support/slow-link.ts';
import { median, timed } from './figures.ts';

const ROUNDS = 6;
const [folder, path, words, typed] = process.argv.slice(2) as [string, string, string, string];
if (!typed) throw new Error("Usage: npm run bench:analysis -- DIR FILE 'WORDS' 'TYPED'");

let alone = 0;
const { request } = Server.prototype;
Server.prototype.request = async function (...given) {
  const start = performance.now();
  return request.apply(this, given).finally(() => (alone = performance.now() - start)) as never;
};

const relay = await createRelay({ port: 0 });
const { link } = JSON.parse((await crabrix(['share', folder, '--json', '--relay', relay.url])).stdout);
const wire = await slowLink(relay.port);
const enter = async (link: string, name: string) => {
  const room = await joinRoom(parseLink(link), { environment, presence: { name, kind: 'person' } });
  await room.loadedView();
  return { room, runtime: await Runtime.open(room) };
};
const [host, { room, runtime }] = [await enter(link, 'Host'), await enter(wire.through(link), 'Guest')];
const provider = new AnalysisProvider(host.room, host.runtime.channel, await (await findAnalyzer()).open(undefined));
const { controller } = runtime;
const indexing = await timed(() =>
  room.watch.until(() => controller.analysts.some(({ state }) => state !== 'indexing'), 1_800_000),
);
console.log(`${JSON.stringify(provider.analyzer.status)} after ${(indexing / 1000).toFixed(0)} s`);

const client = new AnalysisClient(room, controller.rpc);
const { id, text } = fileAt(room.view(), path)!;
const start = text.indexOf(words) + words.length;
const samples: { total: number; alone: number; json: number; wire: number }[] = [];
for (let round = 0; round < ROUNDS; round++) {
  for (let at = start; at < start + typed.length; at++) {
    const before = wire.bytes.down;
    let found: unknown;
    const total = await timed(async () => {
      room.live.type(id, at, 0, typed[at - start]!);
      const question = { kind: 'completions' as const, at: cursorAt(room.live.project, id, at + 1) };
      found = await client.ask(controller.analysts[0]!, question, AbortSignal.timeout(60_000));
    });
    if (round > 0) samples.push({ total, alone, json: JSON.stringify(found).length, wire: wire.bytes.down - before });
  }
  room.live.type(id, start, typed.length, '');
}
const ms = (pick: (sample: (typeof samples)[0]) => number) => `${median(samples.map(pick)).toFixed(1)} ms`;
const most = (key: 'json' | 'wire') => `${(Math.max(...samples.map((sample) => sample[key])) / 1000).toFixed(1)} KB`;
console.log(`From the key to the list: ${ms(({ total }) => total)}`);
console.log(`rust-analyzer's own part: ${ms(({ alone }) => alone)}`);
console.log(`Added by the room:        ${ms(({ total, alone }) => total - alone)}`);
console.log(`Largest answer:           ${most('json')}, ${most('wire')} on the wire`);

await provider.close();
for (const each of [room, host.room]) each.leave();
wire.close();
await relay.close();
