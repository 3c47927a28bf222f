import { createHash } from 'node:crypto';
import { readdirSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeTree } from '../../../../test/support/commands.ts';
import { scratchFolder } from '../../../../test/support/processes.ts';
import { loadAsset } from './cache.ts';

test('loading a toolchain removes the versions that nothing has used for a month, and nothing else', async () => {
  const home = scratchFolder();
  const [current, unused, served] = ['a', 'b', 'c'].map((digit) => `rust-${digit.repeat(16)}.bin`);
  const kept = [current, served, `crates-${'d'.repeat(16)}.bin`, 'notes.txt'];
  const old = [...kept, unused, `${unused}.br`, `${unused}.1234.partial`];
  const folder = writeTree(
    join(home, 'toolchain'),
    Object.fromEntries([...old, `${served}.br`].map((name) => [name, 'x'])),
  );
  const longAgo = new Date(Date.now() - 31 * 24 * 3_600_000);
  for (const name of old) utimesSync(join(folder, name), longAgo, longAgo);

  const sha256 = createHash('sha256').update('x').digest('hex');
  await loadAsset(
    { name: current, sha256, title: 'toolchain', make: () => Promise.reject(new Error('Not cached.')) },
    { home },
  );
  expect(readdirSync(folder).sort()).toEqual([...kept, `${served}.br`].sort());
  expect(statSync(join(folder, current)).mtimeMs).toBeGreaterThan(Date.now() - 3_600_000);
});
