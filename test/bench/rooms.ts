import { SYSTEMS, type SystemName } from './entrants.ts';
import { type Contest, type Figures, median } from './figures.ts';
import { type Keystroke, madeUpTyping, rustSource, type Typing } from './inputs.ts';
import { withProcesses } from './processes.ts';

const KIB = 1024;
/** Longer than any system's pacing, so that each key travels alone. */
const KEY_GAP_MS = 50;

function contest(measure: (system: SystemName) => Promise<Figures>): Contest<SystemName> {
  return { entrants: Object.keys(SYSTEMS) as SystemName[], measure };
}

export const burst = ({ start, keys, end }: Typing) =>
  contest((system) =>
    withProcesses(system, 4, async (url, server, writer, ...readers) => {
      const room = await writer.create(url, start);
      for (const reader of readers) await reader.join(room);
      const cpu = await server.cpuMicroseconds();
      const arrivals = readers.map((reader) => reader.reach(end));
      const [firstKey] = await writer.type(keys);
      const converged = Math.max(...(await Promise.all(arrivals)));
      await writer.reach(end);
      return {
        [`Burst of ${keys.length.toLocaleString('en')} edits, 4 clients: relay CPU per edit, µs`]:
          ((await server.cpuMicroseconds()) - cpu) / keys.length,
        'The same, until all have converged, ms': converged - firstKey!,
      };
    }),
  );

export const keystroke = contest((system) =>
  withProcesses(system, 2, async (url, _server, writer, reader) => {
    const { start, keys, end } = madeUpTyping(128 * KIB, 150);
    await reader.join(await writer.create(url, start));
    await reader.noteArrivals();
    const sent = await writer.type(keys, KEY_GAP_MS);
    await reader.reach(end);
    const arrivals = await reader.arrivals();
    const delays = sent.map((time) => arrivals.find((arrival) => arrival > time)! - time);
    return { 'One keystroke to a peer, ms': median(delays) };
  }),
);

export const crowd = contest((system) =>
  withProcesses(system, 1, async (url, server, clients) => {
    const [rooms, perRoom, keysEach] = [250, 4, 8];
    for (let index = 0; index < rooms; index++) {
      const room = await clients.create(url, rustSource(4 * KIB, index));
      for (let seat = 1; seat < perRoom; seat++) await clients.join(room);
    }
    await server.residentBytes();
    const cpu = await server.cpuMicroseconds();
    await clients.crowd(perRoom, keysEach, 1000);
    const perEdit = ((await server.cpuMicroseconds()) - cpu) / (rooms * perRoom * keysEach);
    return { '250 rooms of 4, all typing: relay CPU per edit, µs': perEdit };
  }),
);

export const memory = contest((system) =>
  withProcesses(system, 1, async (url, server, clients) => {
    const rooms = 1000;
    const before = await server.residentBytes();
    for (let index = 0; index < rooms; index++) await clients.create(url, rustSource(128 * KIB, index));
    return {
      '1,000 rooms of 128 KiB: relay memory per room, KB': ((await server.residentBytes()) - before) / rooms / 1000,
    };
  }),
);

export const join = contest((system) =>
  withProcesses(system, 3, async (url, _server, writer, witness, joiner) => {
    let text = rustSource(128 * KIB);
    const room = await writer.create(url, text);
    await witness.join(room);
    const joins = [];
    for (let updates = 0; updates <= 200; updates += 5) {
      joins.push(await joiner.timeJoin(room, text));
      const keys = Array.from({ length: 5 }, (_key, index): Keystroke => [updates * 500 + index, 0, 'x']);
      text = `${text.slice(0, updates * 500)}xxxxx${text.slice(updates * 500)}`;
      await writer.type(keys, KEY_GAP_MS);
      await witness.reach(text);
    }
    return {
      'Joining 128 KiB after 0 to 200 updates, ms': median(joins.map(({ ms }) => ms)),
      'The same, KB received': median(joins.map(({ bytes }) => bytes)) / 1000,
    };
  }),
);
