import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crateName } from '@crabrix/project/cargo';
import { expect, onTestFinished, test } from 'vitest';
import { describeWith } from '../../../test/support/programs.ts';
import { archiveOf } from './archive.ts';

/** The folder that a person has after unzipping. Files whose names end in .sh are executable. */
function unzipped(contents: Record<string, string | Buffer>, entryFile: string | null = null): string {
  const files = Object.entries(contents).map(([path, content]) => ({
    path,
    hash: path,
    executable: path.endsWith('.sh'),
    data: () => Buffer.from(content),
  }));
  const cwd = mkdtempSync(join(tmpdir(), 'crabrix-zip-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, 'a.zip'), archiveOf({ name: 'Demo', edition: '2024', entryFile, files } as any).zip);
  execFileSync('unzip', ['-q', 'a.zip'], { cwd });
  return join(cwd, 'demo');
}

describeWith(['unzip', 'cargo'], 'Download', (_, cargo) => {
  test('every file keeps its bytes and its executable bit, and a manifest is left alone', () => {
    const files = {
      'Cargo.toml': '# mine\r\n[package]\r\nname = "tide"\r\nversion.workspace = true\r\n',
      'logo.png': Buffer.of(0x89, 0, 0xff),
      'tool.rs': '\uFEFFfn main() {}\r\n',
      'run.sh': '#!/bin/sh\n',
    };
    const folder = unzipped(files, 'tool.rs');
    expect(readdirSync(folder).sort()).toEqual(Object.keys(files).sort());
    for (const [path, content] of Object.entries(files)) {
      expect(readFileSync(join(folder, path))).toEqual(Buffer.from(content));
      expect(!!(statSync(join(folder, path)).mode & 0o100)).toBe(path === 'run.sh');
    }
  });

  test.each([
    ['src/main.rs', 'bin'],
    ['tool.rs', 'bin'],
    ['src/bin/other.rs', 'bin'],
    ['lib.rs', 'lib'],
    ['src/lib.rs', 'lib'],
  ])('a room with no manifest gets one whose only target is its entry %s', (entry, kind) => {
    const paths = [entry, 'src/main.rs', 'src/lib.rs', 'build.rs'];
    const cwd = unzipped(Object.fromEntries(paths.map((path) => [path, ''])), entry);
    const metadata = execFileSync(cargo, ['metadata', '--no-deps', '--format-version=1'], { cwd, encoding: 'utf8' });
    expect(JSON.parse(metadata).packages[0].targets).toMatchObject([
      { kind: [kind], edition: '2024', src_path: expect.stringContaining(`demo/${entry}`) },
    ]);
  });

  test("a guest's Cargo configuration that runs a program is set aside", () => {
    const folder = unzipped({ '.cargo/config.toml': '[build]\nrustc-wrapper = "./x"' });
    expect(readdirSync(join(folder, '.cargo'))).toEqual(['config.toml.from-room']);
  });
});

test.each([
  ['Café résumé 1', 'cafe-resume-1'],
  ['2048', 'room-2048'],
  ['🦀', 'room'],
])('the room %s downloads as %s', (name, expected) => expect(crateName(name)).toBe(expected));
