import assert from 'node:assert/strict';
import { NEEDLE, SPARES } from '../samples.ts';
import type { Steps } from '../steps.ts';

const LINES = 20;

export async function reading(steps: Steps): Promise<void> {
  const { peer } = steps;
  const { path, files } = peer.script;
  const pathsOf = (rows: { path: string }[]): string[] => rows.map((row) => row.path);
  const search = (glob?: string): Promise<number> =>
    steps.call('search', { pattern: NEEDLE, glob }, ({ matches }) =>
      assert.deepEqual(pathsOf(matches), [peer.sample.entryFile]),
    );

  // This one also waits for the files that are still on their way, which would slow the other rows.
  await steps.row('first search*', search, 1);
  await steps.row('search*', search);
  await steps.row('search in a glob', () => search('probe/**'));
  await steps.row('status*', () => steps.call('status', {}, ({ revision }) => assert.equal(revision, peer.revision)));
  await steps.row('status of a glob', () =>
    steps.call('status', { glob: 'probe/spares/*' }, (status) =>
      assert.deepEqual(pathsOf(status.files).sort(), SPARES.toSorted()),
    ),
  );
  await steps.row('status since an edit, with its diff', async () => {
    const { cursor } = (await steps.driver.call('status', { glob: path })).result;
    await peer.edit();
    return steps.call('status', { since: cursor, includeDiff: true }, ({ diff }) => assert(diff.includes(path), diff));
  });
  await steps.row('read a file', () =>
    steps.call('read_file', { path }, ({ text }) => assert.equal(text, files[path])),
  );
  const [largest, whole] = Object.entries(files).reduce((a, b) => (b[1].length > a[1].length ? b : a));
  const lines = whole.split('\n');
  const from = lines.length >> 1;
  await steps.row(`read ${LINES} lines of the largest file`, () =>
    steps.call('read_file', { path: largest, startLine: from + 1, lineCount: LINES }, ({ text }) =>
      assert.equal(
        text.trimEnd(),
        lines
          .slice(from, from + LINES)
          .join('\n')
          .trimEnd(),
      ),
    ),
  );
  await steps.row('snapshot of a glob', () =>
    steps.call('snapshot', { glob: path }, ({ document }) => assert.deepEqual(document.files, { [path]: files[path] })),
  );
  const spares = [...SPARES];
  await steps.row('go to a file', () => {
    const spare = spares.pop()!;
    return steps.call('open', { path: spare }, ({ firstLine }) => assert(files[spare]!.startsWith(firstLine)));
  });
  await steps.row('select', () =>
    steps.call('select', { path, match: peer.script.line }, ({ anchor }) =>
      assert.equal(anchor, files[path]!.indexOf(peer.script.line)),
    ),
  );
  await steps.row('share', () => steps.call('handoff', {}, ({ link }) => assert.equal(link, peer.link)));
  await steps.row('save*', () =>
    steps.call('snapshot', {}, ({ document }) => {
      for (const [each, text] of Object.entries(files)) assert(document.files[each] === text, each);
    }),
  );
}
