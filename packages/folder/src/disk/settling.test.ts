import { expect, test } from 'vitest';
import { WAIT_MS, waitFor } from './settling.ts';

test('a save that fills whole blocks waits only if it may have lost its end', () => {
  const base = '// Top\nfn main() {\n    run();\n}\n';
  const waitOf = (text: string) => waitFor(Buffer.from(text), Buffer.from(base));
  expect([waitOf(base.padStart(4096, '/')), waitOf(base.padEnd(4096, '/'))]).toEqual([0, WAIT_MS.cut]);
});
