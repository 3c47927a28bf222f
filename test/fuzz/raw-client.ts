import {
  type Bytes,
  type ClientFrame,
  clientFrame,
  DocumentPackets,
  decode,
  encode,
  keysOf,
  type Link,
  NO_EPOCH,
  type RelayFrame,
  relayFrame,
  Sealer,
} from '@crabrix/protocol';
import type { World } from '../simulation/world.ts';

/** A socket that sends whatever it is given, and keeps what it hears. */
export async function rawSocket(world: World) {
  const machine = world.machine('Raw');
  const heard: RelayFrame[] = [];
  const socket = machine.environment.dial('', {
    message: (data) => heard.push(decode(relayFrame, data)!),
    closed() {},
  });
  await world.time.until(() => heard.length > 0);
  return {
    heard,
    wire: machine.wire,
    send: (frame: ClientFrame | Bytes) => socket.send('type' in frame ? encode(clientFrame, frame) : frame),
  };
}

/** Takes a seat with a link, and holds that link's keys with no room client around them. */
export async function rawClient(world: World, link: Link) {
  const socket = await rawSocket(world);
  const keys = await keysOf(link);
  const packets = await DocumentPackets.for(link.roomId, keys);
  const seat = { token: keys.token, seatSecret: world.dice.bytes(16) };
  socket.send({ type: 'join', roomId: link.roomId, ...seat, epoch: NO_EPOCH, number: 0 });
  await world.time.until(() => socket.heard.some(({ type }) => type === 'sync'));
  const sync = socket.heard.find((frame) => frame.type === 'sync')!;
  const head = () =>
    socket.heard.findLast((frame) => frame.type === 'entry' || frame.type === 'ack')?.number ??
    sync.base + sync.packets.length;
  return {
    ...socket,
    keys,
    packets,
    presence: await Sealer.for('presence', link.roomId, keys.contentKey),
    async sendUpdate(update: Bytes) {
      const packet = await packets.sealUpdate({ author: { id: '0'.repeat(16), name: 'Raw' }, commit: false, update });
      socket.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet });
    },
    async sendSnapshot(state: Bytes) {
      const number = head();
      socket.send({
        type: 'snapshot',
        number,
        packet: await packets.sealSnapshot(state, { epoch: sync.epoch, number }),
      });
    },
  };
}
