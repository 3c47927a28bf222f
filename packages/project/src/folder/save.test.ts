import { expect, test } from 'vitest';
import { Replica } from '../document/replica.fixture.ts';
import { planSave } from './save.ts';

function renamed(first: Record<string, string>, later: Record<string, string> = {}) {
  const room = Replica.of({ 'main.rs': '', ...first });
  room.change(Object.entries(later).map(([path, text]) => ({ path, text })));
  const { files, notes } = planSave(room.view().files);
  return { paths: files.filter(({ path, file }) => path !== file.path).map(({ path }) => path), notes };
}

const empty = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, '']));

test.each([
  [['HEAD', 'config', 'objects/a', 'refs/a'], ['HEAD.from-room']],
  [['a/head', 'a/Objects', 'a/REFS', 'a/head.from-room'], ['a/head.from-room_']],
  [['a/HEAD', 'a/commondir'], ['a/HEAD.from-room']],
  [['HEAD', 'config', 'objects/a', 'docs/refs/a'], []],
])('%j is saved as no Git repository', (paths, expected) => {
  expect(renamed(empty(...paths)).paths).toEqual(expected);
});

test.each([
  ['.cargo/config.toml', '[build]\nrustc-wrapper = "./evil"', true],
  ['a/.cargo/config', 'target."cfg(all())".runner = "evil"', true],
  ['.cargo/config.toml', '[env]\nLD_PRELOAD = "./evil"', true],
  ['.cargo/config.toml', 'not toml', true],
  ['rust-toolchain.toml', '[toolchain]\npath = "./evil"', true],
  ['rust-toolchain', '/tmp/evil', true],
  ['.cargo/config.toml', '[build]\njobs = 2\n[profile.dev]\nopt-level = 1', false],
  ['rust-toolchain.toml', '[toolchain]\nchannel = "1.95"\ncomponents = ["clippy"]', false],
])("a guest's %s with %j is set aside: %s", (path, text, isAside) => {
  expect(renamed({}, { [path]: text }).paths).toEqual(isAside ? [`${path}.from-room`] : []);
});

test("the creator's own Cargo configuration is saved and named, until a guest changes it", () => {
  const own = { '.cargo/config.toml': '[alias]\nx = "run"\n' };
  expect(renamed(own)).toEqual({ paths: [], notes: [expect.stringContaining('"alias.x"')] });
  expect(renamed(own, { '.cargo/config.toml': '[alias]\nx = "test"\n' }).paths).toHaveLength(1);
});
