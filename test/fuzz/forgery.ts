import type { Bytes } from '@crabrix/protocol';
import * as encoding from 'lib0/encoding';
import * as Y from 'yjs';
import type { Dice } from '../simulation/dice.ts';
import { EDGE_NUMBERS } from './mutation.ts';

function content(dice: Dice) {
  const nested = (depth: number): unknown => (depth === 0 ? 'deep' : [nested(depth - 1)]);
  const odd = [
    () => new Y.ContentString(dice.pick(['', '😀', '\r\n', '\0'])),
    () => new Y.ContentDeleted(dice.pick(EDGE_NUMBERS)),
    () =>
      new Y.ContentAny(
        dice.pick([[], [true], ['../x', 7], [null], [{ a: 1 }], [['id', 'by', 'Eve', 'hi']], [nested(500)]]),
      ),
    () => new Y.ContentType(dice.pick([new Y.Map(), new Y.Text(), new Y.Array(), new Y.XmlText()])),
    () => new Y.ContentFormat('bold', dice.pick([true, null]) as never),
    () => new Y.ContentEmbed({}),
    () => new Y.ContentBinary(dice.bytes(3)),
    () => new Y.ContentDoc(new Y.Doc()),
  ];
  return dice.chance(0.6) ? new Y.ContentString(dice.pick(['F', 'GH', 'IJK'])) : dice.pick(odd)();
}

/**
 * An update that Yjs can parse, but that no Yjs client would write: its items name any neighbours, parents and
 * content, and it may take up the client ID of someone in the room.
 */
export function forgeUpdate(dice: Dice, doc: Y.Doc): Bytes {
  const { store } = doc;
  const structs = [...store.clients.values()].flat();
  const inText = structs.filter((struct) => struct instanceof Y.Item && struct.parent instanceof Y.Text);
  const ids = (among: typeof structs) =>
    among.map(({ id, length }) => Y.createID(id.client, id.clock + dice.between(0, Math.min(length, 99) - 1)));
  const [anyIds, textIds] = [ids(structs), ids(inText.length > 0 ? inText : structs)];
  const someId = () => {
    const id = dice.pick(dice.chance(0.8) ? textIds : anyIds);
    return dice.chance(0.05) ? Y.createID(id.client, dice.pick(EDGE_NUMBERS)) : id;
  };

  const encoder = new Y.UpdateEncoderV1();
  const write = (...numbers: number[]) => {
    for (const number of numbers) encoding.writeVarUint(encoder.restEncoder, number);
  };
  const client = dice.pick([dice.pick(anyIds).client, dice.between(1, 2 ** 32 - 1), dice.pick(EDGE_NUMBERS)]);
  let clock = Math.max(0, Y.getState(store, client) + dice.pick([0, 0, 0, 0, -1, 1]));
  const count = dice.pick([1, 1, 2, 3]);
  write(1, count, client, clock);
  for (let left = count; left > 0; left--) {
    const id = Y.createID(client, clock);
    const [origin, rightOrigin] = [dice.chance(0.7) ? someId() : null, dice.chance(0.6) ? someId() : null];
    const parent = dice.pick([
      someId(),
      dice.pick(anyIds),
      dice.pick(['files', 'settings', 'commits', 'messages', 'other']),
    ]);
    const key = dice.pick([null, null, null, 'text', 'path', 'deleted', 'name']);
    const struct = dice.chance(0.05)
      ? new Y.GC(id, dice.pick(EDGE_NUMBERS))
      : new Y.Item(id, null, origin, null, rightOrigin, parent as never, key, content(dice));
    struct.write(encoder, 0);
    clock += struct.length;
    textIds.push(id);
  }
  const deleted = someId();
  if (dice.chance(0.2)) write(1, deleted.client, 1, deleted.clock, dice.pick([0, 1, 1, 2, 2 ** 32]));
  else write(0);
  return encoder.toUint8Array() as Bytes;
}

/** A few bytes of snapshot that claim `count` structs, since its run-length columns never end. */
export function endlessSnapshot(count: number): Bytes {
  const column = (...numbers: number[]) =>
    encoding.encode((encoder) => {
      for (const number of numbers) encoding.writeVarUint(encoder, number);
    });
  // A length with its sign set is followed by how often it repeats.
  const lengths = Uint8Array.of(0x41, ...column(count));
  const columns = [column(), column(7), column(), column(), column(0), column(0), column(), column(), lengths];
  return encoding.encode((encoder) => {
    encoding.writeVarUint(encoder, 0);
    for (const bytes of columns) encoding.writeVarUint8Array(encoder, bytes);
    encoding.writeUint8Array(encoder, column(1, count, 0, 0));
  }) as Bytes;
}
