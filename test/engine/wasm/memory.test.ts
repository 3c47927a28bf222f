import { expect, test } from 'vitest';
import { counts, library } from '../cargo/projects.ts';
import { describeWasm, saying } from './engine.ts';

const TEST = { operation: 'test' } as const;

/** The race detector keeps a clock of every thread for each byte that is written on its own. */
const MANY_THREADS = `#[test] fn many() {
  for _ in 0..300 { std::thread::spawn(std::thread::park); }
  std::thread::spawn(|| for byte in &mut vec![0u8; 30_000] { *byte = 1 }).join().unwrap();
}`;

const withUnsafe = (tests: string) => library(`pub unsafe fn f() {}\n${tests}`, '[lib]\ndoctest = false');

describeWasm(
  'a test that runs out of memory under the checks for undefined behaviour',
  ({ run }) => {
    test('it runs again without them, says so, and every test counts once', async () => {
      const job = await run(withUnsafe(`#[test] fn a() {} ${MANY_THREADS} #[test] fn z() {}`), TEST);
      expect(job).toMatchObject({
        outcome: 'ok',
        counts: counts(3, 0),
        diagnostics: [{ level: 'warning', message: saying('From many on, src/lib.rs ran without the checks') }],
      });
    });

    const LARGE = '#[test] fn large() { std::hint::black_box(vec![1u8; 200 << 20]); }';

    test('one that needs the memory itself is still over the limit', async () => {
      expect(await run(withUnsafe(LARGE), TEST)).toMatchObject({ outcome: 'memory-limit' });
    });

    test.each([
      ['', 'failed'],
      ['std::io::Write::write_all(&mut std::io::stdout(), b"ok\\n").unwrap();', 'memory-limit'],
    ])('an earlier failure is never lost: %#', async (printing, outcome) => {
      const job = await run(withUnsafe(`#[test] fn a() { ${printing} panic!() } ${MANY_THREADS}`), TEST);
      expect(job).toMatchObject({ outcome });
    });
  },
  { memoryBytes: 1024 * 1024 },
);
