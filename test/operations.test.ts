import type { Crabrix, Operation } from '@crabrix/sdk';
import { expect, test } from 'vitest';
import { FILES, failure, joined, startRoom, typist } from './support/rooms.ts';

async function planned(
  client: Crabrix,
  operations: Operation[],
  operationId = JSON.stringify(operations).slice(0, 128),
) {
  const { revision, planHash } = await client.planChanges(operations);
  return { operations, expectedRevision: revision, planHash, operationId };
}

const operate = async (client: Crabrix, ...operations: Operation[]) =>
  client.applyOperations(await planned(client, operations));

test('a plan changes nothing and says what all twelve operations then do', async () => {
  const { ada, created, link } = await startRoom({ files: { ...FILES, 'old.rs': 'old', 'gone.rs': 'gone' } });
  await operate(ada, { kind: 'delete', file: { path: 'old.rs' } }, { kind: 'delete', file: { path: 'gone.rs' } });
  const id = (path: string) => created.files.find((file) => file.path === path)!.id;
  const operations: Operation[] = [
    { kind: 'create', path: 'a/new.rs' },
    { kind: 'copy', file: { path: 'util.rs' }, path: 'tmp/copy.rs' },
    { kind: 'write', file: { id: id('util.rs') }, text: '' },
    { kind: 'move', file: { path: 'main.rs' }, path: 'a/app.rs' },
    { kind: 'moveFolder', from: 'a', to: 'src' },
    { kind: 'deleteFolder', path: 'tmp' },
    { kind: 'delete', file: { path: 'src/new.rs' } },
    { kind: 'restore', id: id('old.rs'), path: 'src/old.rs' },
    { kind: 'purge', id: id('gone.rs') },
    { kind: 'setEntry', file: { path: 'src/app.rs' } },
    { kind: 'setEdition', edition: '2024' },
    { kind: 'setName', name: 'Moved' },
  ];
  const before = await ada.snapshot();
  const { after } = await ada.planChanges(operations);
  expect(await ada.snapshot()).toEqual(before);

  const { revision } = await operate(ada, ...operations);
  const snapshot = await (await joined(link)).snapshot();
  const files = { 'src/app.rs': FILES['main.rs'], 'src/old.rs': 'old', 'util.rs': '' };
  expect(snapshot).toMatchObject({ revision, files: after.files });
  expect(snapshot.document).toEqual({ name: 'Moved', entryFile: 'src/app.rs', edition: '2024', files });
});

test('a stale plan, other operations and a reused ID each have their code, and a repeat is harmless anywhere', async () => {
  const { ada, link } = await startRoom({}, { limits: { maxUpdates: 4 } });
  const request = await planned(ada, [{ kind: 'create', path: 'a.rs' }], 'first');
  const stale = await planned(ada, [{ kind: 'move', file: { path: 'util.rs' }, path: 'b.rs' }], 'second');
  const others = { operations: stale.operations };
  expect((await failure(ada.applyOperations({ ...request, ...others }))).code).toBe('PLAN_CHANGED');
  expect(await ada.applyOperations(request)).toMatchObject({ changed: true, alreadyApplied: false });
  expect((await failure(ada.applyOperations(stale))).code).toBe('REVISION_CONFLICT');
  expect((await ada.applyOperations({ ...stale, merge: true })).diff).toContain('a.rs');

  for (let count = 0; count < 10; count++) await ada.say('compact');
  const restarted = await joined(link);
  const { revision } = await ada.status();
  expect(await restarted.applyOperations(request)).toMatchObject({ changed: false, alreadyApplied: true, revision });
  expect((await failure(restarted.applyOperations({ ...request, ...others }))).code).toBe('OPERATION_ID_CONFLICT');
});

test('a deleted file can be read by ID until it is purged, and a full recovery list says so', async () => {
  const { ada } = await startRoom({ files: { ...FILES, 'b.rs': '' } }, { limits: { maxRecoveryFiles: 1 } });
  await operate(ada, { kind: 'delete', file: { path: 'util.rs' } });
  const [row] = (await ada.snapshot({ includeRecoveryText: true })).recovery;
  expect([row!.text, (await ada.readById(row!.id)).text]).toEqual([FILES['util.rs'], FILES['util.rs']]);
  expect((await failure(operate(ada, { kind: 'delete', file: { path: 'b.rs' } }))).code).toBe('RECOVERY_FULL');
  await operate(ada, { kind: 'purge', id: row!.id });
  expect((await failure(ada.readById(row!.id))).code).toBe('FILE_NOT_FOUND');
});

test('a rename keeps a simultaneous edit, and a merged write follows the rename', async () => {
  const { ada, created, link } = await startRoom();
  const { room, type } = await typist(link);
  const renamed = room.operate([{ kind: 'move', file: { path: 'main.rs' }, path: 'app.rs' }]);
  type('main.rs', 0, '// typed\n');
  await renamed;
  const text = FILES['main.rs'].replace('greet', 'wave');
  await ada.apply({ expectedRevision: created.revision, merge: true, changes: [{ path: 'main.rs', text }] });
  await expect
    .poll(async () => (await ada.snapshot()).document.files)
    .toEqual({ 'app.rs': `// typed\n${text}`, 'util.rs': FILES['util.rs'] });
});
