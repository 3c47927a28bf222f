import { chmodSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEFAULT_LIMITS } from '@crabrix/protocol';
import { expect, onTestFinished, test } from 'vitest';
import { LiveDisk } from '../../packages/folder/src/disk/live-disk.ts';
import { baseOf } from '../../packages/folder/src/live/joining.ts';
import { Sharing } from '../../packages/folder/src/read/sharing.ts';
import type { Base } from '../../packages/folder/src/reconcile/state.ts';
import { writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { spyOnFs, stopFileClock } from './file-clock.ts';

const never = () => undefined;

async function startDisk(files: Record<string, string>) {
  const root = realpathSync(scratchFolder());
  writeTree(root, files);
  const version = (text: string) => baseOf({ data: Buffer.from(text), executable: false }, 'id');
  const bases = new Map<string, Base>(Object.entries(files).map(([path, text]) => [path, version(text)]));
  const disk = new LiveDisk(
    new Sharing(root, {}),
    { bases, ignored: new Set(), hasBasesIn: () => false },
    DEFAULT_LIMITS,
    () => {},
  );
  onTestFinished(() => disk.close());
  await disk.look([]);
  const receive = (path: string, text: string | undefined) => {
    const after = text === undefined ? undefined : version(text);
    expect(disk.apply({ path, before: bases.get(path), after })).toBe(true);
    if (after) bases.set(path, after);
    else bases.delete(path);
  };
  const dirty = () => [...disk.scanner.dirty].sort();
  /** Events come in order, so all earlier ones have been heard once this file's has. */
  const hearAll = async () => {
    writeFileSync(join(root, 'last'), '');
    await expect.poll(dirty).toContain('last');
    disk.scanner.dirty.delete('last');
  };
  return { root, disk, receive, dirty, hearAll };
}

test('the events of our own writes cause no look, and read nothing', async () => {
  const { disk, receive, dirty, hearAll } = await startDisk({ 'a.rs': 'a', 'b.rs': 'b' });
  receive('a.rs', 'A');
  receive('b.rs', undefined);
  receive('new/deep/c.rs', 'c');
  const reads = spyOnFs('readFileSync');
  await hearAll();
  expect([dirty(), reads.mock.calls]).toEqual([[], []]);
  await disk.confirm(never);
  expect(dirty().filter((path) => path !== 'last')).toEqual([]);
});

test('a change in the same tick as our own write is found, also in a folder that we made', async () => {
  stopFileClock();
  const { root, disk, receive, dirty } = await startDisk({ 'a.rs': 'a', 'b.rs': 'b', 'gone.rs': '', 'same.rs': '' });
  disk.scanner.close();
  for (const path of ['a.rs', 'b.rs', 'same.rs', 'new/c.rs', 'new/d.rs']) receive(path, 'theirs');
  receive('gone.rs', undefined);
  writeTree(root, { 'a.rs': 'my own', 'gone.rs': 'back', 'new/c.rs': 'my own', 'new/e.rs': '', 'new/more/f.rs': '' });
  chmodSync(join(root, 'b.rs'), 0o755);
  rmSync(join(root, 'new/d.rs'));
  await disk.confirm(never);
  expect(dirty()).toEqual(['a.rs', 'b.rs', 'gone.rs', 'new/c.rs', 'new/d.rs', 'new/e.rs', 'new/more', 'new/more/f.rs']);
});

test('a folder that we made is watched, and so is a file that we wrote', async () => {
  const { root, disk, receive, dirty } = await startDisk({ 'a.rs': 'a' });
  receive('new/deep/b.rs', 'b');
  await disk.confirm(never);
  receive('a.rs', 'A');
  writeTree(root, { 'a.rs': 'mine', 'new/deep/b.rs': 'mine' });
  await expect.poll(dirty).toEqual(expect.arrayContaining(['a.rs', 'new/deep/b.rs']));
});

test('a rescan finds a change that had no event and left the size and times as they were', async () => {
  stopFileClock();
  const { root, disk, dirty } = await startDisk({ 'a.rs': 'a', 'b.rs': 'b' });
  disk.scanner.close();
  await disk.scanner.rescan(never);
  writeTree(root, { 'a.rs': 'A', 'c.rs': '' });
  await disk.scanner.rescan(never);
  expect(dirty()).toEqual(['a.rs', 'c.rs']);
});

test('a rescan can pause at every file, and tells of both ends of a move together', async () => {
  const { root, disk, dirty } = await startDisk({ 'a/1.rs': '', 'a/2.rs': '', 'b/3.rs': '' });
  disk.scanner.close();
  disk.scanner.dirty.clear();
  rmSync(join(root, 'a/1.rs'));
  writeTree(root, { 'b/1.rs': '' });
  const seen: string[][] = [];
  await disk.scanner.rescan(async () => void seen.push(dirty()));
  expect(seen.length).toBeGreaterThanOrEqual(6);
  expect([seen.flat(), dirty()]).toEqual([[], ['a/1.rs', 'b/1.rs']]);
});
