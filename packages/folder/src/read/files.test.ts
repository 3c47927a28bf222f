import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { holdsBytes } from './files.ts';

test.each([1, 65_536, 65_537, 200_000])('a file of %i bytes holds those, and no fewer, more or others', (size) => {
  const folder = mkdtempSync(join(tmpdir(), 'crabrix-files-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const longer = Uint8Array.from({ length: size + 1 }, (_, at) => at % 251);
  const data = longer.subarray(0, size);
  writeFileSync(join(folder, 'file'), data);
  const tried = [data, data.subarray(0, -1), longer, data.with(-1, 255)];
  expect(tried.map((each) => holdsBytes(join(folder, 'file'), each))).toEqual([true, false, false, false]);
});
