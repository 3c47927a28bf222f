import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { cargoFiles } from './archive.ts';

const MANIFEST = '# mine\n[package]\nname = "tide"\nedition = "2021"\n\n[dependencies]\nrand = "0.8"\n';

function archive(entryFile: string, edition: string, manifest?: string) {
  const files = [{ path: entryFile, text: '' }, ...(manifest ? [{ path: 'Cargo.toml', text: manifest }] : [])];
  return cargoFiles({ name: 'Demo', entryFile, edition, files } as any);
}

test('a Cargo.toml that already builds what the room runs is left as it is', () => {
  expect(archive('src/main.rs', '2021', MANIFEST)).toEqual({ 'src/main.rs': '', 'Cargo.toml': MANIFEST });
});

test("a Cargo.toml takes the room's edition and entry, keeps the rest, and the original stays beside it", () => {
  const files = archive('tool.rs', '2024', MANIFEST);
  expect(files['Cargo.toml.orig']).toBe(MANIFEST);
  expect(parse(files['Cargo.toml']!)).toMatchObject({
    package: { name: 'tide', edition: '2024' },
    bin: [{ name: 'tide', path: 'tool.rs' }],
    dependencies: { rand: '0.8' },
  });
});

test('a library becomes a library, and a broken Cargo.toml is replaced', () => {
  expect(parse(archive('lib.rs', '2021', '[[[')['Cargo.toml']!)).toMatchObject({
    package: { name: 'demo' },
    lib: { path: 'lib.rs' },
  });
});
