import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { crabrix } from './support/commands.ts';
import { scratchFolder } from './support/processes.ts';
import { FILES, failure, joined, lagBehind, newClient, startRoom } from './support/rooms.ts';

test('the creator locks a room and removes a participant, and each is told why they are out', async () => {
  const { ada, link } = await startRoom();
  const [bo, eve] = [await joined(link, 'Bo'), await joined(link, 'Eve')];
  const heard: unknown[] = [];
  bo.on('lock', (event) => heard.push(event));
  const ended = new Promise<any>((resolve) => eve.on('ended', resolve));
  const { id } = (await eve.status()).participants[0]!;
  for (const call of [bo.lock(true), bo.remove(id)]) expect((await failure(call)).code).toBe('ACCESS_DENIED');

  expect(await ada.remove(id)).toEqual({ locked: true });
  expect((await ended).error).toMatchObject({
    code: 'ACCESS_DENIED',
    message: 'The creator removed you from the room.',
  });
  expect((await failure(eve.read('main.rs'))).details.reason).toBe('removed');
  expect((await failure(eve.connect(link))).message).toContain('locked');
  await expect.poll(async () => (await bo.status()).participants.map(({ name }) => name)).toEqual(['Bo', 'Ada']);
  await ada.lock(false);
  expect(await eve.connect(link)).toMatchObject({ locked: false });
  await expect.poll(() => heard).toEqual([{ locked: true }, { locked: false }]);
  expect((await failure(ada.lock('yes' as never))).code).toBe('INVALID_ARGUMENT');
});

test('connecting again is refused for someone who has yet to hear that they were removed', async () => {
  const { ada, link } = await startRoom();
  const eve = await joined(link, 'Eve');
  const { id } = (await eve.status()).participants[0]!;
  lagBehind(eve);
  await ada.remove(id);
  expect((await failure(eve.connect(link))).code).toBe('ACCESS_DENIED');
});

test('the creator gets into a room that is full and locked, and can end it', async () => {
  const { ada, link, created } = await startRoom({}, { limits: { maxEditors: 1, maxViewers: 0 } });
  const other = await startRoom();
  expect((await failure(newClient().connect(link, other.created))).code).toBe('PARTICIPANT_LIMIT_REACHED');
  await ada.lock(true);
  const folder = join(scratchFolder(), 'saved');
  const env = { CRABRIX_CREATOR_KEY: created.creatorKey };
  expect(await crabrix(['save', link, folder], { env })).toMatchObject({ status: 0 });
  const again = newClient();
  await again.connect(link, { creatorKey: created.creatorKey });
  expect(await again.endRoom()).toEqual({ ended: true });
});

test("`save` needs no editor's seat, and a client that only reads can neither write nor hand on its link", async () => {
  const { link } = await startRoom({}, { limits: { maxEditors: 1 } });
  const folder = join(scratchFolder(), 'saved');
  expect(await crabrix(['save', link, folder])).toMatchObject({ status: 0 });
  expect(readFileSync(join(folder, 'util.rs'), 'utf8')).toBe(FILES['util.rs']);
  const reader = newClient();
  expect(await reader.connect(link, { readOnly: true })).toMatchObject({ mode: 'view' });
  expect((await failure(reader.say('Hello'))).code).toBe('READ_ONLY');
  expect((await failure(reader.share())).code).toBe('ACCESS_DENIED');
});

test("a viewer's question is an event of its own, which wakes a waiting status and changes nothing", async () => {
  const { ada, created } = await startRoom();
  const viewer = await joined((await ada.share('view')).link, 'Vi');
  const question = new Promise((resolve) => ada.on('question', resolve));
  await expect.poll(async () => (await ada.status()).events).toMatchObject([{ kind: 'join' }]);
  const waiting = ada.status({ since: (await ada.status()).cursor, waitMs: 20_000 });
  expect(await viewer.ask('Why is it moved?')).toEqual({ asked: true });
  expect(await question).toMatchObject({ by: 'Vi', text: 'Why is it moved?' });
  expect(await waiting).toMatchObject({ revision: created.revision, events: [{ kind: 'question', by: 'Vi' }] });
});
