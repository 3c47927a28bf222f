import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseLink, systemClock } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { Editor, RepositorySystem } from './system.ts';

const MANY = 1_000_000;

/** All the benchmark's rooms come from one address. */
const limits = {
  maxRoomsPerAddress: MANY,
  maxBytesPerAddress: MANY * MANY,
  maxSocketsPerAddress: MANY,
};

const built = (name: string) => import(pathToFileURL(resolve(`dist/${name}.js`)).href);

async function client() {
  const [room, { dial }] = await Promise.all([import('@crabrix/room'), import('@crabrix/sdk/dial')]);
  const environment = { dial, clock: systemClock, random: Math.random };
  return { ...room, arrival: { environment, presence: { name: 'Typist', kind: 'person' as const } } };
}

function editorOf(room: Room): Editor {
  const { live } = room;
  const { id } = live.project.view().files[0]!;
  const shared = live.open(id)!;
  return {
    type: (offset, deleteCount, text) => live.type(id, offset, deleteCount, text),
    text: () => shared.toString(),
    length: () => shared.length,
    onChange: (listener) => shared.observe((_event, { local }) => local || listener()),
    close: () => room.leave(),
  };
}

export const crabrix: RepositorySystem = {
  async serve() {
    const { createRelay } = await built('relay');
    return (await createRelay({ port: 0, limits })).url;
  },
  async create(relay, text) {
    const { createRoom, arrival } = await client();
    const { room } = await createRoom({ ...arrival, relay, project: { name: 'Bench', files: { 'main.rs': text } } });
    return { room: room.rights.link('edit'), editor: editorOf(room) };
  },
  async join(link) {
    const { joinRoom, arrival } = await client();
    return editorOf(await joinRoom(parseLink(link), arrival));
  },
  async share(relay, files) {
    const { Crabrix } = await built('index');
    return (await new Crabrix({ relay }).create({ name: 'Repository', files, brief: true })).link;
  },
  async read(link, path) {
    const reader = new (await built('index')).Crabrix();
    await reader.connect(link, { brief: true });
    return { text: (await reader.read(path)).text, close: () => reader.close() };
  },
};
