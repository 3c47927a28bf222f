import { chmodSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readTree, writeTree } from '../support/commands.ts';
import { BROKEN } from '../support/model.ts';
import { scratchFolder } from '../support/processes.ts';
import { joined, startRelay, startRoom } from '../support/rooms.ts';
import { type HostKind, type HostSetup, host } from './hosts.ts';

const [YES, NO] = [true, false].map((allow) => ({ action: 'accept', content: { allow } }));

async function hostOn(kind: HostKind, setup: HostSetup = {}) {
  return host(kind, { ...setup, env: { CRABRIX_HOME: scratchFolder(), CRABRIX_RELAY: (await startRelay()).url } });
}

test('--allow-folder covers what is at or below it, wherever a path or a link leads', async () => {
  const top = realpathSync(scratchFolder());
  const [inside, beside] = ['work/project', 'work-private'].map((path) => writeTree(join(top, path), BROKEN));
  symlinkSync(beside!, join(top, 'work/link'));
  mkdirSync(join(top, 'other'));
  const args = ['--allow-folder', join(top, 'work'), '--allow-folder', join(top, 'other')];
  const { call } = await hostOn({ sdk: 1, over: 'stdio' }, { args });
  const { link } = await startRoom();
  for (const folder of [beside, top, `${top}/work/../work-private`, `${top}/work/link`, `${top}/work/link/new`]) {
    for (const refused of [await call('create', { folder }), await call('connect', { link, folder })]) {
      expect(refused.error).toMatchObject({
        message: expect.stringContaining('Nobody could be asked'),
        action: expect.stringContaining('--allow-folder'),
      });
    }
  }
  expect(readTree(beside!)).toEqual(BROKEN);
  expect((await call('create', { folder: inside, acceptAll: true })).error.code).toBe('INVALID_ARGUMENT');

  const { revision, name, folder } = await call('create', { folder: inside });
  expect([name, folder.path]).toEqual(['sums', inside]);
  const changes = [{ path: 'src/lib.rs', edits: [{ oldText: 'a - b', newText: 'a + b' }] }];
  await call('apply_changes', { expectedRevision: revision, changes });
  expect(readTree(inside!)['src/lib.rs']).toContain('a + b');
  // A save that the server may not have noticed yet is merged, and is not overwritten.
  writeFileSync(join(inside!, 'src/lib.rs'), `${readTree(inside!)['src/lib.rs']}// Saved\n`);
  const more = [{ path: 'src/lib.rs', edits: [{ oldText: 'a + b', newText: 'b + a' }] }];
  await call('apply_changes', { expectedRevision: revision, changes: more, merge: true });
  expect(readTree(inside!)['src/lib.rs']).toMatch(/b \+ a.*\/\/ Saved/s);
  await call('connect', { link, folder: join(top, 'other/new') });
  expect(Object.keys(readTree(join(top, 'other/new')))).toContain('util.rs');
});

test('a model is told when its edit could not be written to the folder', async () => {
  const folder = realpathSync(writeTree(scratchFolder(), BROKEN));
  chmodSync(join(folder, 'src/lib.rs'), 0o444);
  const { call } = await hostOn({ sdk: 1, over: 'stdio' }, { args: ['--allow-folder', folder] });
  const { revision } = await call('create', { folder });
  const changes = [{ path: 'src/lib.rs', edits: [{ oldText: 'a - b', newText: 'a + b' }] }];
  const { warning } = await call('apply_changes', { expectedRevision: revision, changes });
  expect([warning, readTree(folder)]).toEqual([expect.stringMatching(/could not be written.*src\/lib.rs/), BROKEN]);
});

test('a model is told of each edit that the ignore rules keep out of the folder', async () => {
  const files = { ...BROKEN, '.gitignore': '/notes\n' };
  const folder = realpathSync(writeTree(scratchFolder(), files));
  const { call } = await hostOn({ sdk: 1, over: 'stdio' }, { args: ['--allow-folder', folder] });
  let { revision } = await call('create', { folder });
  const warningOf = async (path: string, text: string) => {
    const result = await call('apply_changes', { expectedRevision: revision, changes: [{ path, text }] });
    ({ revision } = result);
    return result.warning;
  };
  for (const text of ['First\n', 'Second\n'])
    expect(await warningOf('notes/plan.md', text)).toContain('folder: "notes/plan.md" (.gitignore matches it)');
  expect(await warningOf('plan.md', 'Plan\n')).toBeUndefined();
  expect(readTree(folder)).toEqual({ ...files, 'plan.md': 'Plan\n' });
});

describe.for<HostKind>([
  { sdk: 1, over: 'stdio' },
  { sdk: 2, over: 'http' },
])('in a host of SDK version $sdk', (kind) => {
  test("a folder is shared, and a held change written to it, only on the person's yes", async () => {
    const answers = [{ action: 'accept', content: {} }, NO, YES, NO, YES];
    const answer = vi.fn((_question: any) => answers.shift());
    const { call } = await hostOn(kind, { answer });
    const folder = realpathSync(writeTree(scratchFolder(), BROKEN));
    expect((await call('create', { folder })).error.message).toContain('Nobody could be asked');
    expect((await call('create', { folder })).error.message).toContain('did not allow');
    const { link, revision } = await call('create', { folder });
    expect(answer.mock.calls[2]![0].message).toContain(folder);
    writeFileSync(join(folder, 'src/saved.rs'), '// Saved\n');
    const guest = await joined(link);
    await expect.poll(async () => (await guest.search('Saved')).matches).toHaveLength(1);

    const bump = (oldText: string, newText: string) => {
      const changes = [{ path: 'Cargo.toml', edits: [{ oldText, newText }] }];
      return call('apply_changes', { expectedRevision: revision, merge: true, changes });
    };
    expect((await bump('0.1.0', '0.2.0')).warning).toContain('not in the folder');
    await call('status');
    expect((await call('status')).folder.held).toMatchObject([{ path: 'Cargo.toml' }]);
    expect([readTree(folder)['Cargo.toml'], answers]).toEqual([BROKEN['Cargo.toml'], [YES]]);
    await bump('0.2.0', '0.3.0');
    expect((await call('status')).folder.held).toEqual([]);
    expect(answer.mock.calls[4]![0].message).toContain('+version = "0.3.0"');
    expect(readTree(folder)['Cargo.toml']).toContain('0.3.0');
  });
});
