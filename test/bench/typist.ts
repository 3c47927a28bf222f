// Types in one file for repository.ts, and reports the longest that its thread stood still.
import { once } from 'node:events';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { findFile } from '@crabrix/project';
import { parseLink, systemClock } from '@crabrix/protocol';
import { joinRoom } from '@crabrix/room';
import { dial } from '@crabrix/sdk/dial';

const [link, path, keys] = process.argv.slice(2) as [string, string, string];
const environment = { dial, clock: systemClock, random: Math.random };
const presence = { name: 'Typist', kind: 'person' as const };
const room = await joinRoom(parseLink(link), { environment, presence, prefetch: false });
const file = findFile(room.view(), { path });
await room.load([file]);
const { live } = room;
live.project.view();
process.send!('ready');
await once(process, 'message');

const pauses = monitorEventLoopDelay({ resolution: 1 });
pauses.enable();
for (let key = 0; key < Number(keys); key++) {
  live.type(file.id, key, 0, 'x');
  // Each key is an update of its own, which is the worst case.
  await room.watch.until(() => !room.hasUnsaved, 10_000);
}
pauses.disable();
process.send!(pauses.max / 1e6, () => process.disconnect());
room.leave();
