import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { Replica, refusal } from '../document/replica.fixture.ts';
import { operationsHash, planHash } from '../index.ts';

test('all twelve operations land as one update, each seeing the ones before it', () => {
  const a = Replica.of({ 'main.rs': 'main', 'old/a.rs': 'a', 'old/b.rs': 'b', 'lib/c.rs': 'c' });
  const [first, second] = [a.id('old/a.rs'), a.id('old/b.rs')];
  let updates = 0;
  a.doc.on('update', () => updates++);
  a.operate([
    { kind: 'create', path: 'new.rs' },
    { kind: 'write', file: { path: 'new.rs' }, text: 'new' },
    { kind: 'copy', file: { path: 'new.rs' }, path: 'copy.rs' },
    { kind: 'move', file: { path: 'copy.rs' }, path: 'lib/app.rs' },
    { kind: 'setEntry', file: { path: 'lib/app.rs' } },
    { kind: 'moveFolder', from: 'lib/', to: 'Lib' },
    { kind: 'delete', file: { id: a.id('main.rs') } },
    { kind: 'deleteFolder', path: 'old' },
    { kind: 'restore', id: first, path: 'a.rs' },
    { kind: 'purge', id: second },
    { kind: 'setEdition', edition: '2024' },
    { kind: 'setName', name: 'renamed' },
  ]);
  expect(updates).toBe(1);
  expect(a.texts).toEqual({ 'Lib/app.rs': 'new', 'Lib/c.rs': 'c', 'a.rs': 'a', 'new.rs': 'new' });
  expect(a.view()).toMatchObject({
    name: 'renamed',
    edition: '2024',
    entryFile: 'Lib/app.rs',
    recovery: [{ path: 'main.rs', text: 'main' }],
  });
});

test.each([
  [{ kind: 'create', path: 'main.rs' }, 'PATH_CONFLICT'],
  [{ kind: 'move', file: { path: 'src/a.rs' }, path: 'MAIN.rs' }, 'PATH_CONFLICT'],
  [{ kind: 'moveFolder', from: 'src', to: 'src/inner' }, 'INVALID_ARGUMENT'],
  [{ kind: 'moveFolder', from: 'src', to: '.git' }, 'INVALID_ARGUMENT'],
  [{ kind: 'deleteFolder', path: 'sr' }, 'FILE_NOT_FOUND'],
  [{ kind: 'write', file: { id: 'nothing' }, text: '' }, 'FILE_NOT_FOUND'],
  [{ kind: 'purge', id: 'nothing' }, 'FILE_NOT_FOUND'],
  [{ kind: 'setEntry', file: { path: 'README.md' } }, 'INVALID_ARGUMENT'],
])('%j is refused as %s, saying which operation it was', (operation, code) => {
  const a = Replica.of({ 'main.rs': '', 'src/a.rs': '', 'README.md': '' });
  expect(refusal(() => a.operate([{ kind: 'setName', name: 'x' }, operation]))).toMatchObject({
    code,
    details: { operation: 2 },
  });
});

test('a file that is not deleted cannot be purged', () => {
  const a = Replica.of({ 'main.rs': '' });
  expect(refusal(() => a.operate([{ kind: 'purge', id: a.id('main.rs') }])).message).toContain('not deleted');
});

test('purged text and its path are gone from the encoded state, here and at a peer', () => {
  const a = Replica.of({ 'main.rs': '' });
  a.change([{ path: 'hidden.rs', text: 'SECRET one' }]);
  const id = a.id('hidden.rs');
  const b = a.fork();
  const holds = (replica) => /SECRET|hidden/.test(Buffer.from(Y.encodeStateAsUpdateV2(replica.doc)).toString('latin1'));
  a.operate([{ kind: 'delete', file: { id } }]);
  expect(holds(a)).toBe(true);
  a.operate([{ kind: 'purge', id }]);
  b.type('hidden.rs', 'one', ' SECRET two');
  a.sync(b);
  expect([holds(a), holds(b)]).toEqual([false, false]);
});

test('a full recovery list refuses a delete until a row is purged', () => {
  const a = Replica.of({ 'main.rs': '', 'a.rs': '', 'b.rs': '' }, { maxRecoveryFiles: 1 });
  const id = a.id('a.rs');
  const remove = { kind: 'delete', file: { path: 'b.rs' } };
  a.change([{ path: 'a.rs', delete: true }]);
  expect(refusal(() => a.operate([remove]))).toMatchObject({ code: 'RECOVERY_FULL', details: { recovery: [{ id }] } });
  a.operate([remove, { kind: 'purge', id }]);
  expect(a.view().recovery).toMatchObject([{ path: 'b.rs' }]);
});

test('restoring the entry unblocks the project, but does not displace a newer entry', () => {
  const a = Replica.of({ 'main.rs': 'old' });
  const id = a.id('main.rs');
  a.change([{ path: 'main.rs', delete: true }]);
  const b = a.fork();
  expect(a.view().blocked).toMatchObject([{ reason: 'no-entry' }]);
  a.operate([{ kind: 'restore', id, path: 'old.rs' }]);
  expect(a.view().entryFile).toBe('old.rs');

  b.change([{ path: 'main.rs', text: 'new' }]);
  expect(b.view().recovery).toMatchObject([{ conflict: true }]);
  expect(refusal(() => b.operate([{ kind: 'restore', id }])).code).toBe('PATH_CONFLICT');
  b.operate([{ kind: 'restore', id, path: 'old.rs' }]);
  expect(b.view().entryFile).toBe('main.rs');
});

test.each(['app.rs', 'main.rs'])('undoing the deletion of the entry %s makes it the entry again', (path) => {
  const a = Replica.of({ 'app.rs': '', 'main.rs': '', 'src/main.rs': '' });
  const id = a.id(path);
  a.operate([{ kind: 'setEntry', file: { id } }]);
  a.operate([{ kind: 'delete', file: { id } }]);
  expect(a.view().entryFile).toBe(path === 'app.rs' ? 'main.rs' : 'src/main.rs');
  a.operate([{ kind: 'restore', id }]);
  expect(a.view().entryFile).toBe(path);
});

test('a file is the entry only while it has a Rust name', () => {
  const a = Replica.of({ 'app.rs': '' });
  const file = { id: a.id('app.rs') };
  a.operate([{ kind: 'move', file, path: 'main.txt' }]);
  expect(a.view()).toMatchObject({ entryFile: null, blocked: [{ reason: 'no-entry' }] });
  a.operate([{ kind: 'move', file, path: 'tool.rs' }]);
  expect(a.view().entryFile).toBe('tool.rs');
});

test('a plan has at most maxOperations', () => {
  const operations = Array.from({ length: 33 }, () => ({ kind: 'setName', name: 'x' }));
  expect(refusal(() => Replica.of({}, { maxOperations: 32 }).operate(operations))).toMatchObject({
    code: 'LIMIT_EXCEEDED',
    action: expect.stringContaining('--max-operations'),
  });
});

test('hashes ignore the order of keys and absent fields, and nothing else', () => {
  const plan = [{ kind: 'restore', id: 'a' }];
  const same = [{ path: undefined, id: 'a', kind: 'restore' }];
  expect([planHash('r', same), operationsHash(same)]).toEqual([planHash('r', plan), operationsHash(plan)]);
  expect(planHash('s', plan)).not.toBe(planHash('r', plan));
  expect(operationsHash([{ kind: 'restore', id: 'b' }])).not.toBe(operationsHash(plan));
});
