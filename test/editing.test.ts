import { platform } from '@crabrix/protocol';
import { callTool } from '@crabrix/tools';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FILES, failure, joined, startRoom, typist } from './support/rooms.ts';

const greet = (to: string) => ({ path: 'util.rs', edits: [{ oldText: 'greet', newText: to }] });

test('one call renames a file and edits it, and keeps what someone else wrote in it meanwhile', async () => {
  const { ada, link, created } = await startRoom({ files: { 'main.rs': 'mod old;\n', 'old.rs': 'a\nb\n' } });
  const replace = (path: string, oldText: string, newText: string) => ({ path, edits: [{ oldText, newText }] });
  const bo = await joined(link);
  await bo.apply({ expectedRevision: created.revision, changes: [replace('old.rs', 'b', 'B')] });
  const { id } = await ada.read('old.rs');
  const apply = (...changes: object[]) =>
    callTool(ada, 'crabrix_apply_changes', { expectedRevision: created.revision, merge: true, changes });
  for (const [change, code] of [
    [{ path: 'old.rs', moveTo: 'main.rs' }, 'PATH_CONFLICT'],
    [{ path: 'old.rs', moveTo: '../new.rs' }, 'INVALID_ARGUMENT'],
    [{ path: 'old.rs', moveTo: 'new.rs', delete: true }, 'INVALID_ARGUMENT'],
    [{ path: 'none.rs', moveTo: 'new.rs' }, 'FILE_NOT_FOUND'],
  ] as const) {
    expect((await apply(change)).structuredContent).toMatchObject({ error: { code } });
  }
  // Padded as models do, which neither deletes nor empties the file.
  await apply(
    { path: 'old.rs', moveTo: 'via.rs', text: null },
    { path: 'via.rs', moveTo: 'new.rs', text: '', edits: [], delete: false },
    { ...replace('new.rs', 'a', 'A'), moveTo: 'new.rs' },
    { ...replace('main.rs', 'old', 'new'), moveTo: '' },
  );
  expect((await bo.snapshot()).document.files).toEqual({ 'main.rs': 'mod new;\n', 'new.rs': 'A\nB\n' });
  expect((await bo.read('new.rs')).id).toBe(id);
});

test('two clients end with the same files and revision, and a stale edit is refused with a diff', async () => {
  const { ada, created, link } = await startRoom();
  const bo = await joined(link);
  const applied = await bo.apply({ expectedRevision: created.revision, changes: [greet('wave')] });
  expect(applied).toMatchObject({ changed: true, files: [{ path: 'util.rs', linesAdded: 1, linesRemoved: 1 }] });

  const stale = await failure(ada.apply({ expectedRevision: created.revision, changes: [{ path: 'a.rs', text: '' }] }));
  expect(stale).toMatchObject({ code: 'REVISION_CONFLICT', details: { revision: applied.revision } });
  expect(stale.details.diff).toContain('+pub fn wave() {}');
  expect(stale.action).toContain('merge');
  expect(await ada.snapshot()).toEqual(await bo.snapshot());
  expect((await ada.snapshot()).document.files).toEqual({ ...FILES, 'util.rs': 'pub fn wave() {}\n' });
});

test('a read sees the edit that another client has just been told is saved', async () => {
  const { ada, created, link } = await startRoom();
  const bo = await joined(link);
  const reads = [() => bo.read('main.rs'), () => bo.status(), () => bo.snapshot()];
  let { revision } = created;
  for (let round = 0; round < 30; round++) {
    ({ revision } = await ada.apply({ expectedRevision: revision, changes: [{ path: 'main.rs', text: `${round}` }] }));
    expect((await reads[round % 3]!()).revision).toBe(revision);
  }
});

test('four clients racing 200 increments end at exactly 200, across compactions', async () => {
  const { ada, link, relay } = await startRoom({ files: { 'main.rs': '0' } }, { limits: { maxUpdates: 32 } });
  const clients = [ada, await joined(link), await joined(link), await joined(link)];
  await Promise.all(
    clients.map(async (client) => {
      for (let done = 0; done < 50; ) {
        const { text, revision } = await client.read('main.rs');
        await client
          .apply({ expectedRevision: revision, changes: [{ path: 'main.rs', text: `${Number(text) + 1}` }] })
          .then(
            () => done++,
            (error) => expect(error.code).toBe('REVISION_CONFLICT'),
          );
      }
    }),
  );
  for (const client of clients) await expect.poll(async () => (await client.read('main.rs')).text).toBe('200');
  const late = await joined((await ada.share('view')).link);
  expect((await late.read('main.rs')).text).toBe('200');
  // 200 updates alone would take more than this.
  expect((await relay.usage()).bytes).toBeLessThan(200 * 110);
});

test('200 merged edits land at the first call beside a typist, whose typing stays whole and in place', async () => {
  const source = (count: number, typed: string) => `const N: u32 = ${count};\nfn main() {\n    // ${typed}\n}\n`;
  const { ada, created, link } = await startRoom({ files: { 'main.rs': source(0, '') } });
  const { room, file, type } = await typist(link);
  let typed = '';
  const keys = setInterval(() => {
    const key = 'abcdefghij'[typed.length % 10]!;
    type('main.rs', file('main.rs').text.lastIndexOf('\n}'), key);
    typed += key;
  }, 10);

  let { revision } = created;
  for (let count = 1; count <= 200; count++) {
    const { text, revision: read } = await ada.read('main.rs');
    // Each edit starts from a revision that the typist has since left behind.
    await expect.poll(async () => (await ada.status()).revision, { interval: 5 }).not.toBe(read);
    const edit = { oldText: `= ${count - 1};`, newText: `= ${count};` };
    const change = count % 2 ? { edits: [edit] } : { text: text.replace(edit.oldText, edit.newText) };
    revision = (await ada.apply({ expectedRevision: read, merge: true, changes: [{ path: 'main.rs', ...change }] }))
      .revision;
  }

  const { text, revision: read } = await ada.read('main.rs');
  await expect.poll(async () => (await ada.status()).revision).not.toBe(read);
  const overlapping = [
    { text: text.replace('// ', '//! ') },
    { edits: [{ oldText: `${text.split('\n')[2]!}\n`, newText: '' }] },
  ];
  const refusals = overlapping.map((change) =>
    failure(ada.apply({ expectedRevision: read, merge: true, changes: [{ path: 'main.rs', ...change }] })),
  );
  expect((await Promise.all(refusals)).map(({ code }) => code)).toEqual(['REVISION_CONFLICT', 'EDIT_NOT_APPLICABLE']);

  clearInterval(keys);
  expect(revision).not.toBe(created.revision);
  await expect.poll(async () => (await ada.read('main.rs')).text).toBe(source(200, typed));
  await expect.poll(() => room.live.project.view().revision).toBe((await ada.status()).revision);
});

test('a client goes on editing while its snapshot is being compressed', async () => {
  const { ada, link } = await startRoom({}, { limits: { maxUpdates: 64 } });
  const { deflate } = platform;
  const stalled = vi.fn(() => new Promise<never>(() => {}));
  const spy = vi.spyOn(platform, 'deflate');
  spy.mockImplementation((data, pace) => (pace === 'background' ? stalled() : deflate(data, pace)));
  onTestFinished(() => spy.mockRestore());
  for (let count = 0; count < 50; count++) await ada.say(`message ${count}`);
  expect(stalled).toHaveBeenCalledOnce();
  expect((await (await joined(link)).status()).events).toContainEqual(expect.objectContaining({ text: 'message 49' }));
});
