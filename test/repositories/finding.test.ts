import { callTool } from '@crabrix/tools';
import { describe, expect, test } from 'vitest';
import { failure, joined, newClient, startRoom } from '../support/rooms.ts';
import { madeUpTree, pathOf } from './tree.ts';

const TREE = madeUpTree(600);

async function agentIn(files: Record<string, any> = TREE) {
  const room = await startRoom({ files });
  const agent = newClient({ prefetch: false });
  /** Every result is checked against the bound, as data and as text. */
  const call = async (tool: string, input: object = {}): Promise<any> => {
    const { structuredContent, text } = await callTool(agent, `crabrix_${tool}`, input);
    expect(Math.max(JSON.stringify(structuredContent).length, text().length), tool).toBeLessThan(24_000);
    return structuredContent;
  };
  return { ...room, call, entered: await call('connect', { link: room.link }) };
}

describe('search', () => {
  test('finds a line in files that were never fetched, and in edited ones', async () => {
    const { ada, link, created } = await startRoom({ files: { ...TREE, 'logo.png': { data: Uint8Array.of(0, 1) } } });
    const changes = [{ path: pathOf(3), text: '// ONLY_in_431_here\n' }];
    const { revision } = await ada.apply({ expectedRevision: created.revision, changes });
    const bo = await joined(link);
    expect(await bo.search('only_in_431_here')).toEqual({
      revision,
      nextCursor: null,
      matches: [
        { path: pathOf(431), line: 1, text: 'pub fn only_in_431_here() {}' },
        { path: pathOf(3), line: 1, text: '// ONLY_in_431_here' },
      ],
    });
    expect((await bo.search('only_in_431', { glob: 'crates/c3' })).matches).toHaveLength(1);
  });

  test('gives every match once over its pages', async () => {
    const { call } = await agentIn();
    const places: string[] = [];
    for (let cursor: string | undefined = ''; cursor !== null; ) {
      const page = await call('search', { pattern: '^pub fn', regex: true, glob: 'crates/c1/**', context: 3, cursor });
      places.push(...page.matches.map(({ path, line }) => `${path}:${line}`));
      cursor = page.nextCursor;
    }
    const inGlob = Object.entries(TREE).filter(([path]) => path.startsWith('crates/c1/'));
    const count = inGlob.reduce((sum, [, text]) => sum + text.match(/^pub fn/gm)!.length, 0);
    expect([places.length, new Set(places).size, count > 200]).toEqual([count, count, true]);
  });

  test('stops a pattern that would never end, and the client goes on', async () => {
    const { ada } = await startRoom({ files: { 'main.rs': `${'a'.repeat(60)}!\n` } });
    const error = await failure(ada.search('(a+)+$', { regex: true }));
    expect([error.code, error.message]).toEqual(['LIMIT_EXCEEDED', 'The pattern takes too long on "main.rs".']);
    expect((await ada.search('a!')).matches).toHaveLength(1);
  });
});

test.each([
  ['*.toml', ['Cargo.toml', 'src/b/x.toml']],
  ['src/*.rs', ['src/a.rs']],
  ['./src/b/', ['src/b/c.rs', 'src/b/x.toml']],
  ['src/b/**', ['src/b/c.rs', 'src/b/x.toml']],
  ['src/a.rs', ['src/a.rs']],
  ['src/{a.rs,b/c.rs}', ['src/a.rs', 'src/b/c.rs']],
  ['sr?/a.rs', ['src/a.rs']],
  ['src/a', []],
  ['b', ['src/b/c.rs', 'src/b/x.toml']],
  ['{a,c}.rs', ['src/a.rs', 'src/b/c.rs']],
  ['!src', ['.gitignore', 'Cargo.toml']],
])('the glob %s picks %j', async (glob, paths) => {
  const all = ['.gitignore', 'Cargo.toml', 'src/a.rs', 'src/b/c.rs', 'src/b/x.toml'];
  const { ada } = await startRoom({ files: Object.fromEntries(all.map((path) => [path, ''])) });
  expect((await ada.status({ glob })).files.map(({ path }) => path)).toEqual(paths);
  expect(Object.keys((await ada.snapshot({ glob })).document.files)).toEqual(paths);
});

describe('in a large room, a tool’s result stays small, and', () => {
  test('a status sums the tree up by folder, while the library still lists it all', async () => {
    const { ada, entered, call } = await agentIn();
    const summed = entered.folders.reduce((sum, { files }) => sum + files, entered.files.length);
    expect([summed, entered.totals.files, (await ada.status()).files.length]).toEqual([601, 601, 601]);
    expect(JSON.stringify(entered).length).toBeLessThan(4500);
    expect((await call('status', { glob: 'crates/c1' })).files).toHaveLength(50);
  });

  test('a status since a cursor lists what changed, and skips no message', async () => {
    const { ada, created, entered, call } = await agentIn();
    await ada.apply({ expectedRevision: created.revision, changes: [{ path: pathOf(5), text: 'new\n' }] });
    const said = Array.from({ length: 6 }, (_, n) => `${n}${'x'.repeat(3900)}`);
    for (const text of said) await ada.say(text);
    let status = await call('status', { since: entered.cursor, includeDiff: true });
    expect(status).toMatchObject({ changesOnly: true, files: [{ path: pathOf(5) }] });
    expect(status.diff).toContain('-pub fn only_in_5_here');
    const events = [...status.events];
    while (status.moreEvents) {
      status = await call('status', { since: status.cursor });
      events.push(...status.events);
    }
    expect(events.flatMap(({ text }) => text ?? [])).toEqual(said);
  });

  test('a snapshot gives every file over its pages, and names those too large for one', async () => {
    const small = madeUpTree(80);
    const { call } = await agentIn({ ...small, 'big.rs': 'x\n'.repeat(20_000), 'quotes.txt': '"\n'.repeat(6500) });
    const [files, tooLarge] = [{}, [] as string[]];
    for (let cursor: string | undefined = ''; cursor !== undefined; ) {
      const page = await call('snapshot', { cursor });
      Object.assign(files, page.document.files);
      tooLarge.push(...(page.tooLarge ?? []));
      cursor = page.nextCursor;
    }
    expect([files, tooLarge]).toEqual([small, ['big.rs', 'quotes.txt']]);
  });

  test('a read goes on from where it stopped, and can number its lines', async () => {
    const big = Array.from({ length: 30_000 }, (_, n) => (n % 9 ? '\n' : `"line ${n + 1}"\n`)).join('');
    const { call } = await agentIn({ ...madeUpTree(20), 'big.rs': big, 'wide.rs': `${'w'.repeat(50_000)}\nend` });
    let text = '';
    for (let startLine = 1; startLine; ) {
      const page = await call('read_file', { path: 'big.rs', startLine });
      [text, startLine] = [text + page.text, page.nextLine];
    }
    expect(text).toBe(big);
    const numbered = await call('read_file', { path: 'big.rs', startLine: 9, lineCount: 2, numbered: true });
    expect(numbered.text).toBe('9\t\n10\t"line 10"\n');
    expect(await call('read_file', { path: 'wide.rs' })).toMatchObject({ lineCut: true, lineCount: 1, nextLine: 2 });
  });

  test('a large folder can be deleted', async () => {
    const { ada, call } = await agentIn();
    const operations = [{ kind: 'deleteFolder', path: 'crates' }];
    const { revision: expectedRevision, planHash } = await call('plan_changes', { operations });
    const applied = await call('apply_operations', { operations, expectedRevision, planHash, operationId: 'x' });
    expect(applied.files.length + applied.moreFiles).toBe(600);
    expect((await call('status')).totals).toMatchObject({ files: 1, recovery: 600 });
    expect((await ada.status()).recovery).toHaveLength(600);
  });
});

test('in a room within 16 files and 128 KiB, a snapshot and a read are whole', async () => {
  const files = { 'a.rs': 'a\n'.repeat(30_000), 'b.rs': 'b\n'.repeat(30_000) };
  const { ada } = await startRoom({ files });
  expect((await callTool(ada, 'crabrix_snapshot', {})).structuredContent.document).toMatchObject({ files });
  expect((await callTool(ada, 'crabrix_read_file', { path: 'a.rs' })).structuredContent.text).toBe(files['a.rs']);
});
