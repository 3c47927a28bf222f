import type { TestCase } from '@crabrix/runtime';
import { expect, test } from 'vitest';
import { TestReader } from './libtest.ts';

const OK = { outcome: 'ok', exitCode: 0 } as const;
const summary = (passed: number, failed: number) =>
  `test result: ${failed ? 'FAILED' : 'ok'}. ${passed} passed; ${failed} failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n`;

/** Reads a character at a time, since a pipe may cut anywhere. */
function read(output: string) {
  const cases: TestCase[] = [];
  const reader = new TestReader(
    (_, each) => each && cases.push(each),
    (path) => (path.startsWith('src/') ? path : undefined),
  );
  for (const character of output) reader.write(character);
  reader.flush();
  return { ...reader.counts, cases, outcome: reader.judge(OK, undefined).outcome };
}

test("a failed test that prints another run's log changes no count", () => {
  const quoted = `running 1 test\ntest inner ... ok\n\n${summary(9, 0)}`;
  const panics = "thread 'a' panicked at src/lib.rs:4:5:\nno\nthread 'a' panicked at /rustc/library/core.rs:1:1:\n";
  const log = `running 2 tests\ntest a ... FAILED\ntest b ... ok\n\nfailures:\n\n---- a stdout ----\n${quoted}${panics}\nfailures:\n    a\n\n${summary(1, 1)}`;
  expect(read(log)).toMatchObject({
    passed: 1,
    failed: 1,
    cases: [{ name: 'b' }, { name: 'a', path: 'src/lib.rs', line: 4, output: expect.stringContaining('9 passed') }],
  });
});

test('tests are counted when their own output breaks up the lines, and with terse or Windows output', () => {
  expect(read(`running 1 test\ntest a ... hello\nok\n\n${summary(1, 0)}`).cases).toEqual([
    { name: 'a', status: 'passed' },
  ]);
  expect(read(`running 2 tests\r\n..\r\n${summary(2, 0).replace('\n', '\r\n')}`)).toMatchObject({
    passed: 2,
    outcome: 'ok',
  });
  expect(read(`running 1 test\nF\nfailures:\n\nfailures:\n    a\n\n${summary(0, 1)}`).cases).toMatchObject([
    { name: 'a', status: 'failed' },
  ]);
});

test('a program that ends before its summary keeps the tests so far, and is no pass', () => {
  const log = `running 3 tests\ntest a - should panic ... ok\ntest b ... ignored, slow\nrunning 1 test\ntest c ... ok\n${summary(1, 0)}`;
  expect(read(log)).toMatchObject({
    passed: 2,
    ignored: 1,
    outcome: 'incomplete',
    cases: [{ name: 'a' }, { name: 'b' }, { name: 'c' }],
  });
});
