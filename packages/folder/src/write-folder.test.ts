import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../../../test/support/processes.ts';
import { writeFolder } from './write-folder.ts';

const empty = (...paths) => paths.map((path) => ({ path, file: { executable: false, data: () => new Uint8Array() } }));

test.for(['../out.rs', 'a/../../out.rs', '..\\out.rs', '.git/hooks/pre-commit'])(
  'the path %s is refused before anything is written',
  async (path) => {
    const parent = scratchFolder();
    await expect(writeFolder(join(parent, 'room'), empty('main.rs', path))).rejects.toThrow('is refused');
    expect(readdirSync(parent)).toEqual([]);
  },
);

test('a write that fails takes back the files and folders before it', async () => {
  const parent = scratchFolder();
  const clashing = empty('src/deep/main.rs', 'src/deep/main.rs/inner.rs');
  await expect(writeFolder(join(parent, 'new/room'), clashing)).rejects.toThrow(/Cannot write ".*main\.rs"/);
  expect(readdirSync(parent)).toEqual([]);
});
