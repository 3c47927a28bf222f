import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/processes.ts';

test('every test that docs/security.md cites is in the file that it names', () => {
  const read = (path: string) => readFileSync(join(ROOT, 'docs', path), 'utf8');
  const cited = [...read('security.md').matchAll(/\[([^\]]+)\]\(([^)]+\.ts)\)/g)];
  expect(cited.length).toBeGreaterThan(0);
  expect(cited.filter(([, name, path]) => !read(path!).includes(name!)).map(([link]) => link)).toEqual([]);
});
