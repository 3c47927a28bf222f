import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createWasmEngine } from '@crabrix/engine/node';
import { findToolchain } from '@crabrix/engine/toolchain';
import { readWorkspace } from '@crabrix/project/cargo';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CRATES } from '../../../packages/engine/src/crates/asset.ts';
import { publishedAddress } from '../../../packages/engine/src/crates/registry.ts';
import { PINS } from '../../../packages/engine/src/crates/set.ts';
import { matchPin } from '../../../packages/engine/src/crates/versions.ts';
import { loadAsset } from '../../../packages/engine/src/toolchain/cache.ts';
import { withMirror } from '../../crates/mirror.ts';
import { ROOT, scratchFolder } from '../../support/processes.ts';
import { CACHE } from '../../support/programs.ts';
import { program, readCase } from '../cargo/projects.ts';
import { perform } from '../jobs.ts';
import { describeWasm } from './engine.ts';

const usesFnv = (requirement: string) =>
  program('print!("{}", fnv::FnvHashSet::from_iter([1, 1]).len())', `[dependencies]\nfnv = "${requirement}"`);
const lock = (version: string) => ({
  'Cargo.lock': `version = 4\n[[package]]\nname = "fnv"\nversion = "${version}"\nsource = "registry+index"`,
});

describeWasm('the pinned crates', ({ run }) => {
  test('each crate of the set is used by a test that passes', async () => {
    const paths = ['Cargo.toml', 'Cargo.lock', 'uses.rs'];
    const read = (path: string) => readFileSync(join(ROOT, 'test/crates', path), 'utf8');
    const job = await run(Object.fromEntries(paths.map((path) => [path, read(path)])), { operation: 'test' });
    const { dependencies } = readWorkspace({ paths, read })!.members[0]!;
    expect(job.tests.map(({ name, status }) => `${name} ${status}`)).toEqual(
      dependencies
        .map(({ name }) => name.replaceAll('-', '_'))
        .sort()
        .map((name) => `${name} passed`),
    );
    const used = dependencies.map((each) => matchPin(each.package, each.requirement, [])?.pin);
    expect(PINS.filter((pin) => !used.includes(pin))).toEqual([]);
    expect([job.outcome, job.message]).toEqual(['ok', undefined]);
  }, 560_000);

  test('a program that uses rand takes what is typed at its prompt', async () => {
    const job = await run(readCase('dice'), {
      interactive: true,
      onEvent: (running, event) =>
        event.kind === 'stdout' && event.text.includes('sides?') && running.input('6\n', false),
    });
    expect(job).toMatchObject({ outcome: 'ok', stdout: 'How many sides?\nin range: true\n' });
  }, 180_000);

  test('a compatible version stands in for a locked one and says so, and for an unconfirmed one is incomplete', async () => {
    expect(await run({ ...usesFnv('1'), ...lock('1.0.3') })).toMatchObject({
      outcome: 'ok',
      stdout: '1',
      message: 'fnv 1.0.7 stood in for 1.0.3.',
    });
    expect(await run({ ...usesFnv('1'), ...lock('1.0.7') })).not.toHaveProperty('message');
    expect(await run(usesFnv('1.9'))).toMatchObject({ outcome: 'incomplete', stdout: '1' });
  });

  test('a feature that the manifest leaves off is off', async () => {
    const files = program(
      'let _: fnv::FnvHashSet<u8>;',
      '[dependencies]\nfnv = { version = "1", default-features = false }',
    );
    expect(await run(files)).toMatchObject({ outcome: 'compile-error' });
  });

  test("a device fetches the set from Cargo's mirror and compiles a crate once, or again if its copy is damaged", async () => {
    const home = scratchFolder();
    const compiler = findToolchain({ home: CACHE }).path;
    mkdirSync(join(home, 'toolchain'));
    symlinkSync(compiler, join(home, 'toolchain', basename(compiler)));
    const inNewEngine = async () => {
      const engine = createWasmEngine({ home });
      onTestFinished(() => engine.close());
      const steps = new Set<string>();
      const { stdout } = await perform(engine, usesFnv('1'), {
        onEvent: (_, event) => event.kind === 'build' && steps.add(event.build.step),
      });
      return [stdout, ...steps];
    };
    await withMirror(async (requests) => {
      expect(await inNewEngine()).toEqual(['1', 'fetching', 'compiling']);
      expect(await inNewEngine()).toEqual(['1']);
      const folder = join(home, 'toolchain/compiled-1');
      for (const name of readdirSync(folder)) writeFileSync(join(folder, name), 'damage', { flag: 'r+' });
      expect(await inNewEngine()).toEqual(['1', 'compiling']);
      expect(requests).toHaveLength(PINS.length + 1);
    });
  }, 240_000);

  test('a crate that does not match its checksum is never used', async () => {
    const home = scratchFolder();
    const alter = (tarball: Buffer, path: string) =>
      path.includes('/anyhow/') ? Buffer.from(tarball).fill(0, 90, 99) : tarball;
    await expect(withMirror(() => loadAsset(CRATES, { home }), alter)).rejects.toThrow('pinned hash');
    expect(readdirSync(join(home, 'toolchain'))).toEqual([]);
  });

  test('a replacement for crates.io that cannot be used is an error, and not passed over', async () => {
    const home = scratchFolder();
    writeFileSync(
      join(home, 'config.toml'),
      '[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "vendor"',
    );
    vi.stubEnv('CARGO_HOME', home);
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(loadAsset(CRATES, { home })).rejects.toThrow('not a sparse registry');
  });

  test('with no mirror, every crate has an address', () => {
    for (const pin of PINS)
      expect(publishedAddress(pin)).toMatch(new RegExp(`^https://.*/${pin.name}/${pin.version}/download$`));
  });
});
