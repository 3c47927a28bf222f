import { concat, toHex } from '@crabrix/protocol';
import { announce, announced } from '../../packages/runtime/src/rpc/announcement.ts';
import { type Message, SignedChannel } from '../../packages/runtime/src/rpc/channel.ts';
import { Identity, newId, peerAt } from '../../packages/runtime/src/rpc/identity.ts';
import { typist } from './rooms.ts';

/** An editor that speaks the runtime's messages itself, without the checks that a controller or host makes first. */
export async function rawEditor(link: string) {
  const { room } = await typist(link);
  const identity = await Identity.create();
  const line = new SignedChannel(room, identity);
  const scope = (to: string) => ({ roomId: room.link.roomId, seat: room.presence.self.id, to });
  announce(room, 'identity', { key: identity.key, proof: toHex(await identity.sign(scope('seat'))) });
  const peerOf = async (seat: string) => {
    const key = () => announced(room.presence.get(seat), 'identity')?.key;
    await room.watch.until(() => !!key(), 20_000);
    return peerAt(seat, key()!);
  };
  const call = async (seat: string, body: object, id = newId()) => {
    const reply = new Promise<Message>((resolve) => {
      const stop = line.on('message', ({ message }) => message.id === id && [stop(), resolve(message)]);
    });
    await line.send(await peerOf(seat), { id, call: body as never });
    return reply;
  };
  /** Any bytes, well signed. */
  const signed = async (to: string, text: string, signer = identity) => {
    const body = new TextEncoder().encode(text);
    return concat(signer.publicKey, await signer.sign(scope(to), body), body);
  };
  return { room, identity, line, call, signed };
}
