import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseLink, systemClock } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { Editor, System } from './system.ts';

const MANY = 1_000_000;

/** One file of any size that the benchmark uses, and all its rooms from one address. */
const limits = {
  maxFileBytes: MANY,
  maxProjectBytes: MANY,
  maxRoomsPerAddress: MANY,
  maxBytesPerAddress: MANY * MANY,
  maxSocketsPerAddress: MANY,
};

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

export const crabrix: System = {
  async serve() {
    const { createRelay } = await import(pathToFileURL(resolve('dist/relay.js')).href);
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
};
