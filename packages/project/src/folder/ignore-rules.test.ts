import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { IgnoreRules } from './ignore-rules.ts';

function heapBytes(): number {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  return process.memoryUsage().heapUsed;
}

test('the paths that a long-running folder has judged are not kept in memory', () => {
  const judge = (path: string) => IgnoreRules.of([{ source: '.gitignore', text: '*.log\n' }], false).ignoredBy(path);
  const before = heapBytes();
  for (let n = 0; n < 4000; n++) judge(`${n}.tmp`.padStart(5000, 'x'));
  expect(heapBytes() - before).toBeLessThan(5_000_000);
  expect([judge('a.log'), judge('a.rs')]).toEqual(['.gitignore', undefined]);
});
