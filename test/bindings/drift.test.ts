import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ERROR_CODES, VERSION } from '@crabrix/protocol';
import { OUTCOMES } from '@crabrix/runtime/engine';
import { TOOLS } from '@crabrix/tools';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../support/processes.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** Spelling differs between the languages only in case and separators. */
const plain = (name: string) => name.replace(/[-_]/g, '').toLowerCase();

function namesIn(folder: string, file: RegExp) {
  const sources = readdirSync(join(ROOT, folder)).filter((name) => file.test(name));
  const code = sources.map((name) => read(join(folder, name)).replace(/\/\/.*/g, '')).join('\n');
  return new Set(code.match(/[\w-]+/g)!.map(plain));
}

const FIELDS = ['types/rooms.ts', 'types/jobs.ts'].flatMap(
  (file) => read(`packages/sdk/src/${file}`).match(/(?<=^ {2})\w+(?=\??:.*;$)/gm)!,
);
const ARGUMENTS = TOOLS.flatMap(({ input }) => Object.keys(input.shape));
const CALLS = TOOLS.map(({ name }) => name.replace('crabrix_', ''));
/** Callbacks and signals, which cannot cross the bridge, and second ways to do what the clients can do. */
const LEFT_OUT = ['signal', 'approveRun', 'room', 'minutes', 'participantName', 'runtime_job'];

describe.each([
  ['Go', namesIn('go/crabrix', /(?<!_test)\.go$/)],
  ['Rust', namesIn('rust/src', /\.rs$/)],
])('%s', (_, names) => {
  test('names every call, argument, field, outcome and error code of the library', () => {
    const wanted = [...CALLS, ...ARGUMENTS, ...FIELDS, ...OUTCOMES, ...ERROR_CODES];
    expect(wanted.filter((name) => !LEFT_OUT.includes(name) && !names.has(plain(name)))).toEqual([]);
  });
});

test("the crate has the package's version, and every copy that travels alone has its licence", () => {
  expect(read('rust/Cargo.toml')).toContain(`\nversion = "${VERSION}"`);
  for (const folder of ['go/crabrix', 'rust', 'plugin']) expect(read(`${folder}/LICENSE`)).toBe(read('LICENSE'));
});
