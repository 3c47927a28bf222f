import '../simulation/entropy.ts';
import { draftChanges, draftOperations } from '@crabrix/project';
import { type Bytes, concat, platform, Sealer, type Update } from '@crabrix/protocol';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as Y from 'yjs';
import { numberedLines } from '../../packages/project/src/document/replica.fixture.ts';
import { encodeUpdate } from '../../packages/project/src/yjs/update-writer.ts';
import { rawClient } from '../fuzz/raw-client.ts';
import type { Player } from '../simulation/scene.ts';
import { fileOf, startTree } from './scene.ts';

const LARGE = `${numberedLines(4000, 'größe')}|\n${numberedLines(4000, '値')}`;
const EDITED = LARGE.replace('|', 'first|');
const bytes = (text: string) => new Uint8Array(Buffer.from(text));

/** Bo has fetched the file, and Vi has not. */
async function startLarge(saved = LARGE) {
  const scene = await startTree({ 'main.rs': { data: bytes(saved) }, 'copy.rs': { data: bytes(saved) } });
  const [bo, viewer] = [await scene.join('Bo'), await scene.join('Vi', scene.links.view)];
  await scene.time.pass(5000);
  expect([bo, viewer].map((player) => fileOf(player, 'main.rs').loaded)).toEqual([true, false]);
  return { ...scene, bo, viewer };
}

function spyOn(primitive: 'deflate' | 'inflate') {
  const spy = vi.spyOn(platform, primitive);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe("a large file's first edit", () => {
  test.each([
    ['LF', (text: string) => text],
    ['CRLF and a byte order mark', (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['mixed line ends', (text: string) => text.replace('\n', '\r\n')],
  ])('reads the same with and without its blob, and on joining later: %s', async (_, saved) => {
    const { time, ada, bo, viewer, join, links, agreeOn } = await startLarge(saved(LARGE));
    await time.finish(bo.commit('first'));
    const everyone = [ada, bo, viewer, await join('Late', links.view)];
    await agreeOn(EDITED, ...everyone);
    expect(new Set(everyone.map(({ room }) => room.view().revision)).size).toBe(1);
    expect(Buffer.from(fileOf(ada, 'main.rs').data()).toString()).toBe(saved(EDITED));
  });

  test.each(['ada', 'bo'] as const)('by %s is not compressed, nor inflated where the blob is', async (author) => {
    const scene = await startLarge();
    scene.viewer.room.leave();
    const [deflate, inflate] = [spyOn('deflate'), spyOn('inflate')];
    await scene.time.finish(scene[author].commit('first'));
    await scene.agreeOn(EDITED, scene.ada, scene.bo);
    expect([deflate.mock.calls.length, inflate.mock.calls.length]).toEqual([0, 0]);
  });

  test('merges with a first key that was pressed at the same moment', async () => {
    const { time, ada, bo, viewer, agreeOn } = await startLarge();
    // So that a live document without the blob has to follow too.
    void viewer.room.live;
    bo.type('typed');
    await time.finish(ada.commit('first', { merge: true }));
    await time.pass(500);
    await agreeOn(`${EDITED}typed`, ada, bo, viewer);
  });

  test('lands beside that of a file with the same text, and beside much new text', async () => {
    const { time, ada, viewer } = await startLarge();
    const added = numberedLines(3000, 'new');
    const changes = [
      { path: 'main.rs', text: EDITED },
      { path: 'copy.rs', text: LARGE + added },
    ];
    const { limits } = ada.room;
    await time.finish(ada.room.commit({ merge: false, draft: (view) => draftChanges(view, { changes }, { limits }) }));
    await time.pass(500);
    expect(changes.map(({ path }) => ({ path, text: fileOf(viewer, path).text }))).toEqual(changes);
  });

  test('lands once if its acknowledgement is lost with the relay', async () => {
    const { world, time, ada, bo, viewer, agreeOn } = await startLarge();
    ada.machine.intercept('append', () => {
      time.after(1, () => world.restartRelay());
      return [];
    });
    await time.finish(ada.commit('first'));
    await time.pass(10_000);
    await agreeOn(EDITED, ada, bo, viewer);
  });

  test('does not need the blob to be on the relay still', async () => {
    const { time, ada, bo, join, links } = await startLarge();
    await time.finish(bo.commit('first'));
    await time.finish(ada.room.transfers.drop(ada.room.project.blobsOf(fileOf(ada, 'main.rs').id)));
    expect((await join('Late', links.view)).text).toBe(EDITED);
  });
});

describe('an editor who writes raw entries', () => {
  /** An honest first edit that was never sent, and the means to send it otherwise. */
  async function startForgery() {
    const scene = await startLarge();
    const { world, time, ada, bo, viewer, links, join } = scene;
    const raw = await rawClient(world, links.edit);
    const operations = [{ kind: 'write' as const, file: { path: 'main.rs' }, text: EDITED }];
    const author = { id: '0'.repeat(16), name: 'Raw' };
    const { update, enclosure } = ada.room.project.encode(
      draftOperations(ada.room.view(), operations, ada.room),
      { operationId: '', hash: '', author, at: 0 },
      { client: 7, nonce: '', packetsOf: (blob) => (ada.room.transfers as any).enclosures.of(blob) },
    );
    const sealer = await Sealer.for('blob', links.edit.roomId, raw.keys.contentKey);
    const send = async (forged: Partial<Update>) => {
      const packet = await raw.packets.sealUpdate({ author, commit: true, update, enclosure, ...forged });
      raw.send({ type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet });
      await time.pass(500);
      return [ada, bo, viewer, await join('Late', links.view)];
    };
    return { ...scene, enclosure: enclosure!, seal: (text: string) => sealer.seal(bytes(text)), send };
  }

  const states = (players: Player[]) => players.map(({ room }) => room.view().revision);

  test('is believed when the entry is honest', async () => {
    const { send } = await startForgery();
    expect((await send({})).map(({ text }) => text === EDITED)).toEqual([true, true, true, true]);
  });

  test('gives everyone the same text with packets that are not the blob', async () => {
    const { send, seal, enclosure } = await startForgery();
    const players = await send({ enclosure: [await seal('other\r'), ...enclosure] });
    expect([new Set(states(players)).size, players[0]!.text!.startsWith('other\n')]).toEqual([1, true]);
  });

  const twice = () => {
    const item = (clock: number) =>
      new Y.Item(Y.createID(7, clock), null, null, null, null, 'junk' as any, null, new Y.ContentString(''));
    return encodeUpdate(new Map([[7, { clock: 0, structs: [item(0), item(LARGE.length)] }]]), new Map());
  };

  test.each<[string, (enclosure: Bytes[], seal: (text: string) => Promise<Bytes>) => any]>([
    [
      'the same bytes, cut elsewhere',
      ([first, second, ...rest]) => ({ enclosure: [concat(first!, second!), ...rest] }),
    ],
    ['a packet that does not open', (enclosure) => ({ enclosure: [...enclosure, new Uint8Array(40)] })],
    [
      'too many packets',
      async (enclosure, seal) => ({ enclosure: [...enclosure, ...(await Promise.all(Array(30).fill('x').map(seal)))] }),
    ],
    ['packets that hold no text', async (enclosure, seal) => ({ enclosure: [...enclosure, await seal('\0')] })],
    ['no packets', () => ({ enclosure: [] })],
    ['no enclosure', () => ({ enclosure: undefined })],
    ['an enclosure in typing', () => ({ commit: false })],
    ['the text used twice', () => ({ update: twice() })],
  ])('changes nothing for anyone with %s', async (_, forge) => {
    const { send, enclosure, seal, ada } = await startForgery();
    const { revision } = ada.room.view();
    const players = await send(await forge(enclosure, seal));
    expect(states(players)).toEqual(players.map(() => revision));
    expect(players.map(({ room }) => room.hasLanded({ client: 7, clock: 1 }))).not.toContain(true);
  });
});
