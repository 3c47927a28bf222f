import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findAnalyzer } from '@crabrix/engine/node';
import { AnalysisProvider } from '@crabrix/runtime/analysis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { crabrix, writeTree } from '../support/commands.ts';
import { scratchFolder } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';
import { startRoom } from '../support/rooms.ts';
import { enter } from './editor.ts';
import { INDEXING, PROJECT, RUST_SRC_PATH } from './project.ts';

const MAIN = 'src/main.rs';

describeWith(['rust-analyzer', 'bwrap', 'cargo'], 'rust-analyzer for a room', () => {
  test('answers every question while another editor types, and reaches nothing else', INDEXING, async () => {
    vi.stubEnv('RUST_SRC_PATH', RUST_SRC_PATH);
    onTestFinished(() => void vi.unstubAllEnvs());
    const outside = writeTree(scratchFolder(), { 'secret.rs': 'pub fn hunter2() {}\n' });
    const home = scratchFolder();
    const { link } = await startRoom({
      files: {
        ...PROJECT,
        [MAIN]: `${PROJECT[MAIN]}#[path = "${outside}/secret.rs"]\nmod secret;\ninclude!(concat!(env!("OUT_DIR"), "/made.rs"));\nfn other() { made(); }\n`,
        'build.rs': `fn main() {
          let _ = std::fs::write("${outside}/written", "");
          let can_write = std::fs::write("src/planted.rs", "").is_ok();
          let made = format!("/// Wrote: {can_write}\\nfn made() {{}}");
          std::fs::write(std::env::var("OUT_DIR").unwrap() + "/made.rs", made).unwrap();
        }`,
        // If this counted, no build script would run, and made() would be unknown.
        'rust-analyzer.toml': '[cargo.buildScripts]\noverrideCommand = ["true"]\n',
      },
    });
    const [host, ann, bob] = [await enter(link, 'Host'), await enter(link, 'Ann'), await enter(link, 'Bob')];
    const analyzer = await (await findAnalyzer({ home })).open(undefined);
    const provider = new AnalysisProvider(host.room, host.runtime.channel, analyzer);
    onTestFinished(() => provider.close());
    await vi.waitUntil(() => ann.runtime.controller.analysts.some(({ state }) => state !== 'indexing'), INDEXING);
    expect(ann.runtime.controller.analysts).toMatchObject([{ name: 'Host', state: 'ready' }]);
    expect(analyzer.status.remark).toBeUndefined();

    bob.typeAfter(MAIN, '', '// \n');
    const typing = setInterval(() => bob.typeAfter(MAIN, '// ', 'é'), 40);
    onTestFinished(() => clearInterval(typing));
    const said: unknown[] = [];
    const ask = async (...question: Parameters<typeof ann.ask>) =>
      said[said.push(await ann.ask(...question)) - 1] as any;

    ann.typeAfter(
      MAIN,
      'Buffer::new();',
      '\n    sides.it;\n    buffer.fo;\n    HashMa;\n    let _ = [true].get(1, 2);',
    );
    expect((await ask('completions', MAIN, 'sides.it')).items[0]).toMatchObject({ text: 'iter()', replaces: 2 });
    expect((await ask('completions', MAIN, 'buffer.fo')).items[0]).toMatchObject({ text: 'format()', cursor: 7 });
    const methods = (await ask('completions', MAIN, 'sides.i')).items.map(({ label }) => label);
    expect(methods.filter((label) => label === 'is_empty()')).toHaveLength(1);
    expect(JSON.stringify(await ask('completions', MAIN, 'sides.')).length).toBeLessThan(20_000);
    const { import: path } = (await ask('completions', MAIN, 'HashMa')).items[0];
    expect(path).toBe('std::collections::HashMap');
    expect(await ask('import', MAIN, 'HashMa', { path })).toMatchObject([
      { text: expect.stringContaining(`use ${path};`) },
    ]);
    expect(await ask('hover', MAIN, 'shapes::ar')).toContainEqual({
      isCode: false,
      text: 'Of a <img src=x> `rectangle`.',
    });
    const { text, active } = await ask('signature', MAIN, 'area(2, ');
    expect(text.slice(...active)).toBe('height: u32');
    expect((await ask('definition', MAIN, 'shapes::ar')).places).toMatchObject([
      { fileId: ann.file('src/shapes.rs').id, line: 2 },
    ]);
    for (const [words, name, defined] of [
      ['buffer.form', /^itoa-[\d.]+\/src\/lib.rs$/, 'format'],
      ['sides.le', /^alloc\/src\/vec\/mod.rs$/, 'len'],
    ] as const) {
      const { source } = await ask('definition', MAIN, words);
      expect(source.name).toMatch(name);
      expect(source.text.substr(source.offset, defined.length)).toBe(defined);
    }
    expect((await ask('references', MAIN, 'shapes::ar')).total).toBe(2);
    expect((await ask('problems', MAIN, '')).map(({ message }) => message).join()).toMatch(
      /expected 1 argument, found 2/,
    );

    expect(await ann.commit(await ask('rename', MAIN, 'shapes::ar', { name: 'surface' }))).toHaveLength(2);
    await ann.commit(await ask('rename', MAIN, 'mod sha', { name: 'figures' }));
    expect(ann.file(MAIN).text).toContain('figures::surface(2, 3)');
    expect(ann.file('src/figures.rs').text).toContain('pub fn surface(');
    expect((await ask('definition', MAIN, 'figures::sur')).places).toMatchObject([
      { fileId: ann.file('src/figures.rs').id },
    ]);
    await expect(ask('rename', MAIN, 'figures::sur', { name: '1 2' })).rejects.toThrow(/Invalid name/);
    await expect(ask('rename', MAIN, 'buffer.form', { name: 'mine' })).rejects.toThrow(/non-local|outside/);
    const overtaken = await ask('rename', MAIN, 'figures::sur', { name: 'late' });
    ann.typeAfter('src/figures.rs', 'fn sur', 'x');
    await expect(ann.commit(overtaken)).rejects.toThrow('changed there meanwhile');
    expect(ann.file(MAIN).text).not.toContain('late');
    ann.typeAfter(MAIN, 'HashMa', 'p::<u8, u8>::new()');
    const fix = (await ask('fixes', MAIN, 'HashMa', { length: 0 })).find(({ title }) => title.startsWith('Import'));
    await ann.commit(fix.change);
    expect(ann.file(MAIN).text).toContain('use std::collections::HashMap;');

    expect(await ask('hover', MAIN, '{ mad')).toContainEqual({ isCode: false, text: 'Wrote: false' });
    await expect(ask('definition', MAIN, '{ mad')).rejects.toThrow('generated code');
    expect(existsSync(join(outside, 'written'))).toBe(false);
    ann.typeAfter(MAIN, 'made();', ' secret::hun;');
    expect((await ask('completions', MAIN, 'secret::hun')).items).toEqual([]);
    await expect(ask('hover', 'Cargo.toml', 'ito')).rejects.toThrow('not in a saved Rust file');
    const raw = { ...ann.about('hover', MAIN, 'fn ma'), kind: 'workspace/executeCommand' };
    const unheard = ann.runtime.controller.rpc.call(
      ann.runtime.controller.analysts[0]!.peer,
      { type: 'analyze', question: raw as any },
      { signal: AbortSignal.timeout(60_000), patienceMs: 300 },
    );
    await expect(unheard).rejects.toThrow('did not answer');
    for (const hidden of [home, RUST_SRC_PATH, 'registry/', 'hunter2'])
      expect(JSON.stringify(said)).not.toContain(hidden);

    await provider.close();
    await expect.poll(() => ann.runtime.controller.analysts).toEqual([]);
  });

  test('refuses a rename from half an index', async () => {
    const { link } = await startRoom({ files: PROJECT });
    const [host, ann] = [await enter(link, 'Host'), await enter(link, 'Ann')];
    const answer = vi.fn();
    const indexing = { status: { state: 'indexing' }, on: () => () => {}, settle: async () => {}, answer };
    new AnalysisProvider(host.room, host.runtime.channel, indexing as any);
    await vi.waitUntil(() => ann.runtime.controller.analysts[0], INDEXING);
    await expect(ann.ask('rename', MAIN, 'shapes::ar', { name: 'x' })).rejects.toThrow('still indexing');
    expect(answer).not.toHaveBeenCalled();
  });

  test('names a missing rust-src, with the command that installs it, before any room is made', async () => {
    const env = { RUST_SRC_PATH: scratchFolder() };
    const refused = await crabrix(['pair', writeTree(scratchFolder(), PROJECT), '--analyze'], { env });
    expect(refused).toMatchObject({ status: 2, stdout: '' });
    expect(refused.stderr).toContain('rustup component add rust-src');
    expect((await crabrix(['doctor'], { env })).stdout).toMatch(
      /analyzer warning +rust-src.*\n.*rustup component add rust-src/,
    );
  });
});
