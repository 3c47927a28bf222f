import { readWorkspace } from '@crabrix/project/cargo';
import { expect, test } from 'vitest';
import { scriptInputs } from './script-inputs.ts';

const manifest = (name: string): string => `[package]\nname = "${name}"\nversion = "0.1.0"\n`;
const OTHERS = [
  'app/src/lib.rs',
  'app/src/flags.rs',
  'app/README.md',
  'app/.gitignore',
  'app/generate.rs',
  'app/generate/names.rs',
  'app/templates/one.rs',
  'other/src/lib.rs',
  'other/notes.txt',
  'proto/a.proto',
  'proto/b.proto',
];

function inputsOf(script: string, more: Record<string, string> = {}): string[] {
  const texts: Record<string, string> = {
    ...Object.fromEntries(OTHERS.map((path) => [path, ''])),
    'Cargo.toml': '[workspace]\nmembers = ["app", "other"]\n',
    'app/Cargo.toml': manifest('app'),
    'app/build.rs': script,
    'other/Cargo.toml': manifest('other'),
    ...more,
  };
  const paths = Object.keys(texts);
  const workspace = readWorkspace({ paths, read: (path) => texts[path] ?? '' });
  return [...scriptInputs(workspace!, paths, texts)].filter((path) => !/build\.rs|Cargo\.toml/.test(path)).sort();
}

test.each([
  ['mod generate;', ['app/generate.rs', 'app/generate/names.rs']],
  ['include!("src/flags.rs");', ['app/src/flags.rs']],
  ['#[path = "src/flags.rs"] mod flags;', ['app/src/flags.rs']],
  ['compile(&["../proto/a.proto"])', ['proto/a.proto']],
  ['println!("cargo:rerun-if-changed=../proto");', ['proto/a.proto', 'proto/b.proto']],
  ['read(format!("templates/{name}.rs"))', ['app/templates/one.rs']],
  ['read(format!("{}/../proto/b.proto", root))', ['proto/b.proto']],
  ['include_str!("README.md")', ['app/README.md']],
  ['println!("cargo:rerun-if-changed=src"); walk("."); walk("..");', []],
])('a build script with %s depends on %j', (script, inputs) => {
  expect(inputsOf(script)).toEqual(inputs);
});

test("a build script depends on its package's data, and on what its modules name", () => {
  expect(inputsOf('', { 'app/src/grammar.lalrpop': '' })).toEqual(['app/src/grammar.lalrpop']);
  expect(inputsOf('mod generate;', { 'app/generate.rs': 'read("../other/notes.txt")' })).toContain('other/notes.txt');
});
