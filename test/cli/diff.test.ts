import { expect, test } from 'vitest';
import { crabrix, readTree, run, writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { joined, startRelay } from '../support/rooms.ts';

test('diff prints a patch that turns the shared folder into what save writes', async () => {
  const relay = await startRelay();
  const folder = writeTree(scratchFolder(), {
    'src/main.rs': 'fn main() {\r\n}\r\n',
    'src/crème brûlée.rs': '// \x1b[2J',
    'logo.png': Buffer.from([0x89, 0]),
  });
  const { link, viewLink } = JSON.parse((await crabrix(['share', folder, '--json', '--relay', relay.url])).stdout);
  expect(await crabrix(['diff', viewLink])).toMatchObject({ status: 0, stdout: '' });

  const ada = await joined(link);
  await ada.apply({
    expectedRevision: (await ada.status()).revision,
    changes: [
      { path: 'src/main.rs', text: 'fn main() {\n    todo!()\n}\n' },
      { path: 'src/crème brûlée.rs', text: '// \x1b[2J\n// more\n' },
      { path: 'logo.png', delete: true },
    ],
  });
  const { stdout, stderr } = await crabrix(['diff', viewLink]);
  expect(stderr).toContain('changes 3 files');
  expect(await run('git', ['apply'], { cwd: folder, input: stdout })).toMatchObject({ status: 0 });
  const saved = scratchFolder();
  await crabrix(['save', viewLink, saved]);
  expect(readTree(folder)).toEqual(readTree(saved));
  expect(readTree(folder)['src/main.rs']).toBe('fn main() {\r\n    todo!()\r\n}\r\n');
});
