import { type LinkOptions, slowLink } from '../support/slow-link.ts';
import { FOR_JOINING, FOR_TYPING, type SystemName } from './entrants.ts';
import { type Contest, type Figures, median } from './figures.ts';
import { checkout, type Keystroke, madeUpTyping, rustSource, type Typing } from './inputs.ts';
import { withProcesses } from './processes.ts';

const KIB = 1024;
/** Longer than any system's pacing, so that each key travels alone. */
const KEY_GAP_MS = 50;
const FAR = { bitsPerSecond: 20e6, roundTripMs: 50 };

function contest(measure: (system: SystemName) => Promise<Figures>, entrants = FOR_TYPING): Contest<SystemName> {
  return { entrants, measure };
}

/** Runs `work` with the room's address through a slow link, or without options as it is. */
async function over<T>(options: LinkOptions | undefined, room: string, work: (room: string) => Promise<T>): Promise<T> {
  if (!options) return work(room);
  const { host, port } = new URL(room.split(' ')[0]!);
  const link = await slowLink(Number(port), options);
  return work(room.replace(host, new URL(link.url).host)).finally(link.close);
}

/** The medians of some joins, one after another. */
async function joins(count: number, join: () => Promise<{ ms: number; bytes: number }>) {
  const all = [];
  while (all.length < count) all.push(await join());
  return { ms: median(all.map(({ ms }) => ms)), kb: median(all.map(({ bytes }) => bytes)) / 1000 };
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

/** Writer and reader are both at the far end of the link, if there is one. */
const keystrokeOver = (row: string, count: number, link?: LinkOptions) =>
  contest((system) =>
    withProcesses(system, 2, (near, _server, writer, reader) =>
      over(link, near, async (url) => {
        const { start, keys, end } = madeUpTyping(128 * KIB, count);
        await reader.join(await writer.create(url, start));
        await reader.noteArrivals();
        const sent = await writer.type(keys, KEY_GAP_MS + 2 * (link?.roundTripMs ?? 0));
        await reader.reach(end);
        const arrivals = await reader.arrivals();
        return { [row]: median(sent.map((time) => arrivals.find((arrival) => arrival > time)! - time)) };
      }),
    ),
  );

export const keystroke = keystrokeOver('One keystroke to a peer, ms', 150);
export const farKeystroke = keystrokeOver('One keystroke to a peer at 50 ms, ms', 40, FAR);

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
    let updates = 0;
    const { ms, kb } = await joins(41, async () => {
      const joined = await joiner.timeJoin(room, text);
      const keys = Array.from({ length: 5 }, (_key, index): Keystroke => [updates * 500 + index, 0, 'x']);
      text = `${text.slice(0, updates * 500)}xxxxx${text.slice(updates * 500)}`;
      await writer.type(keys, KEY_GAP_MS);
      await witness.reach(text);
      updates += keys.length;
      return joined;
    });
    return { 'Joining 128 KiB after 0 to 200 updates, ms': ms, 'The same, KB received': kb };
  }),
);

export const farJoin = contest(
  (system) =>
    withProcesses(system, 3, async (url, _server, writer, witness, joiner) => {
      const { start, keys, end } = madeUpTyping(128 * KIB, 60);
      const room = await writer.create(url, start);
      const time = async (text: string) =>
        (await over(FAR, room, (far) => joins(15, () => joiner.timeJoin(far, text)))).ms;
      const fresh = await time(start);
      await witness.join(room);
      await writer.type(keys, KEY_GAP_MS);
      await witness.reach(end);
      return {
        'Joining 128 KiB at 20 Mbit/s and 50 ms, ms': fresh,
        [`The same after ${keys.length} updates, ms`]: await time(end),
      };
    }),
  FOR_JOINING,
);

const repositoryOver = (where: string, count: number, link?: LinkOptions) => (folder: string) =>
  contest(
    (system) =>
      withProcesses(system, 2, async (url, _server, owner, joiner) => {
        const { files, typical } = checkout(folder);
        const text = String(files[typical]!.data);
        const room = await owner.share(url, files);
        // The first join loads the code.
        await joiner.timeRead(room, typical, text);
        const { ms, kb } = await over(link, room, (at) => joins(count, () => joiner.timeRead(at, typical, text)));
        return { [`Joining the repository and reading a file ${where}, ms`]: ms, 'The same, KB received': kb };
      }),
    // Without compression the slow link takes four times as long.
    FOR_JOINING.filter((name, index) => !link || index === 0 || name.endsWith('deflate')),
  );

export const repository = repositoryOver('on loopback', 7);
export const farRepository = repositoryOver('at 20 Mbit/s and 50 ms', 3, FAR);

export const repositoryMemory = (folder: string) =>
  contest(
    (system) =>
      withProcesses(system, 1, async (url, server, owner) => {
        const [rooms, { files }] = [6, checkout(folder)];
        // The first room also grows the buffers that later ones pass through.
        await owner.share(url, files);
        const before = await server.residentBytes();
        for (let index = 0; index < rooms; index++) await owner.share(url, files);
        const perRoom = ((await server.residentBytes()) - before) / rooms;
        return { 'Relay memory for each room of the repository, MB': perRoom / 1e6 };
      }),
    FOR_JOINING.filter((name) => !name.endsWith('deflate')),
  );
