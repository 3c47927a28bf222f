import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { sourceFile } from '@crabrix/runtime';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BuildFolders } from './build-folders.ts';
import { Mirror } from './mirror.ts';

function scratch(): string {
  const folder = fs.mkdtempSync(join(tmpdir(), 'crabrix-builds-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function contentsOf(folder: string, root = folder): [string, string][] {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return contentsOf(path, root);
    return [[relative(root, path).replaceAll('\\', '/'), entry.isFile() ? fs.readFileSync(path, 'utf8') : 'a link']];
  });
}

const filesOf = (tree: Record<string, string>) => Object.entries(tree).map(([path, text]) => sourceFile(path, text));

test.skipIf(process.platform !== 'linux')('a mirror holds exactly its files, whatever jobs did to it', async () => {
  const path = fc.constantFrom('a', 'b', 'a/a', 'a/b', 'a/a/a', 'b/\ufffd');
  const tree = fc
    .dictionary(path, fc.constantFrom('1', '2'))
    .filter((files) => !Object.keys(files).some((a) => Object.keys(files).some((b) => b.startsWith(`${a}/`))));
  const outside = scratch();
  const DEEDS = [
    (at: string) => fs.writeFileSync(at, 'planted'),
    (at: string) => fs.symlinkSync(outside, at),
    (at: string) => fs.mkdirSync(at),
    // A name that is not UTF-8, and that reads like one of the room's.
    (at: string) => fs.writeFileSync(Buffer.from([...Buffer.from(`${dirname(at)}/`), 255]), ''),
  ];
  const deed = fc.option(fc.tuple(fc.constantFrom(...DEEDS), path));
  const round = fc.record({ tree, deed, isRestored: fc.boolean(), isNewProcess: fc.boolean() });
  const holdsItsFiles = fc.asyncProperty(fc.array(round, { minLength: 4, maxLength: 6 }), async (rounds) => {
    const folder = join(scratch(), 'source');
    let mirror = new Mirror(folder);
    for (const { tree, deed, isRestored, isNewProcess } of rounds) {
      await mirror.sync(filesOf(tree));
      expect(contentsOf(folder).sort()).toEqual(Object.entries(tree).sort());
      expect(await mirror.isIntact()).toBe(true);
      const at = deed && join(folder, deed[1]);
      if (at && fs.existsSync(`${dirname(at)}/.`)) {
        fs.rmSync(at, { recursive: true, force: true });
        deed[0](at);
      }
      if (isRestored) await mirror.restore();
      if (isNewProcess) mirror = new Mirror(folder);
    }
    expect(fs.readdirSync(outside)).toEqual([]);
  });
  await fc.assert(holdsItsFiles, { seed: 1, numRuns: 30 });
});

test('a restored mirror writes the file that changed, and looks at no other', async () => {
  const mirror = new Mirror(join(scratch(), 'source'));
  await mirror.sync(filesOf({ changed: '1', 'far/away': '1' }));
  await mirror.restore();
  // Any look would notice this, and write the file again.
  fs.rmSync(join(mirror.folder, 'far'), { recursive: true });
  await mirror.sync(filesOf({ changed: '2', 'far/away': '1' }));
  expect(contentsOf(mirror.folder)).toEqual([['changed', '2']]);
});

test('what is planted in a folder that has long been unchanged is removed', async () => {
  const mirror = new Mirror(join(scratch(), 'source'));
  const files = filesOf({ 'far/away/lib.rs': '1' });
  await mirror.sync(files);
  const folder = join(mirror.folder, 'far/away');
  const probe = join(scratch(), 'probe');
  const fileClock = (): number => {
    fs.writeFileSync(probe, 'x');
    return fs.statSync(probe).ctimeMs;
  };
  await expect.poll(fileClock).toBeGreaterThan(fs.statSync(join(folder, 'lib.rs')).ctimeMs);
  vi.setSystemTime(Date.now() + 60_000);
  onTestFinished(() => void vi.useRealTimers());
  await mirror.restore();
  await mirror.sync(files);
  const { atime, mtime } = fs.statSync(folder);
  fs.writeFileSync(join(folder, 'build.rs'), 'planted');
  fs.utimesSync(folder, atime, mtime);
  await mirror.sync(files);
  expect(contentsOf(mirror.folder)).toEqual([['far/away/lib.rs', '1']]);
});

test('a later process keeps the files that each job wrote', async () => {
  const first = new Mirror(join(scratch(), 'source'));
  const tree = { a: '0', b: '0', c: '0' };
  for (const path of ['a', 'b', 'c', 'a', 'b']) {
    Object.assign(tree, { [path]: `${tree[path]}0` });
    await first.sync(filesOf(tree));
    await first.restore();
    const copy = fs.readFileSync(`${first.folder}.json`);
    expect(await new Mirror(first.folder).restore()).toBe(Object.values(tree).join('').length);
    fs.writeFileSync(`${first.folder}.json`, copy);
  }
});

test('what a process knows of a build folder lapses once another has held it', async () => {
  const home = scratch();
  const [ours, theirs] = [new BuildFolders(home, 1e9), new BuildFolders(home, 1e9)];
  const hold = async (folders: BuildFolders): Promise<object> => {
    const { tenure, release } = await folders.acquire({ id: 'room', expiresAt: Date.now() + 600_000 }, 'jobs');
    await release();
    folders.close();
    return tenure;
  };
  const first = await hold(ours);
  expect(await hold(ours)).toBe(first);
  await hold(theirs);
  expect(await hold(ours)).not.toBe(first);
});
