import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '@crabrix/protocol';
import { Crabrix } from '@crabrix/sdk';
import { OPERATION_FIELDS } from '@crabrix/sdk/arguments';
import { jobArguments } from '@crabrix/sdk/runtime-arguments';
import { describe, expect, test } from 'vitest';
import { CALLS } from '../../packages/cli/src/bridge/calls.ts';
import { generatedSources } from '../../scripts/bindings/sources.ts';
import { ROOT } from '../support/processes.ts';
import { describeWith } from '../support/programs.ts';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');

/** What is written by hand, without its comments. */
function codeIn(folder: string, file: RegExp) {
  const names = readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).filter((name) =>
    file.test(name),
  );
  return names.map((name) => read(join(folder, name)).replace(/\/\/.*/g, '')).join('\n');
}

describeWith(['go', 'cargo'], 'the generated Go and Rust types', () => {
  test('are those of the library. If this fails, run `npm run generate`', () => {
    for (const [path, source] of Object.entries(generatedSources())) expect(read(path), path).toBe(source);
  });

  test('follow a new field, option and event', () => {
    const sources = generatedSources({
      'sdk/src/types/rooms.ts': `
        export interface Status {
          /** Who owns it. */
          owner?: { userId: string; since: number | null };
        }
        export interface SearchOptions { skipPaths?: string[] }
        export interface CrabrixEvents { knock: { loudness: number } }`,
    });
    const flat = (path: string) => sources[path]!.replace(/\s+/g, ' ');
    expect(flat('go/crabrix/results_gen.go')).toMatch(
      /Who owns it\. Owner \*StatusOwner .*UserID string .* Since \*int.*NoticeKnock/,
    );
    expect(flat('rust/src/generated/results.rs')).toMatch(
      /pub owner: Option<StatusOwner>.*pub user_id: String.*Knock \{ loudness: usize/,
    );
    expect(flat('go/crabrix/options_gen.go')).toContain('SkipPaths []string `json:"skipPaths,omitempty"`');
    expect(flat('rust/src/generated/options.rs')).toContain('pub fn skip_paths(mut self');
  });
});

test("the bridge has a call for each of the library's methods", () => {
  const reached = new Set<string | symbol>();
  const recorder = new Proxy({}, { get: (_, method) => () => reached.add(method) });
  for (const call of CALLS.values())
    for (const input of [{}, { id: 'id', match: 'text' }]) call(recorder as Crabrix, input as never);
  /** The bridge's own business, and short ways to make other calls. */
  const needless = ['constructor', 'warning', 'on', 'close', 'say', 'inspect', 'control'];
  const methods = Object.getOwnPropertyNames(Crabrix.prototype).filter((name) => !needless.includes(name));
  expect(reached).toEqual(new Set(methods));
});

describe.each([
  {
    language: 'Go',
    code: codeIn('go/crabrix', /(?<!_test|_gen)\.go$/),
    calls: /(?<=call(?:\[\w+\]\(ctx, c, |\(ctx, )")\w+/g,
    kinds: /(?<=Operation\{Kind: ")\w+/g,
  },
  {
    language: 'Rust',
    code: codeIn('rust/src', /^(methods\/)?\w+\.rs$/),
    calls: /(?<=\.(?:call|tell)\(\s*")\w+/g,
    kinds: /(?<=pub enum Operation \{(?:(?!\n\})[\s\S])*\n {4})[A-Z]\w+/g,
  },
])('$language', ({ code, calls, kinds }) => {
  test("makes each of the bridge's calls, and no other", () => {
    expect(new Set(code.match(calls))).toEqual(new Set([...CALLS.keys(), 'open', 'subscribe']));
  });

  test('can ask a job for each operation', () => {
    const parts = ['stdout', 'stderr', 'diagnostics', 'locals'];
    expect(new Set([...code.match(/(?<="operation": ")\w+/g)!, ...parts])).toEqual(
      new Set(jobArguments.shape.operation.options),
    );
  });

  test("can plan each kind of the library's operations", () => {
    const lowered = (names: string[]) => new Set(names.map((name) => name.toLowerCase()));
    expect(lowered(code.match(kinds)!)).toEqual(lowered(Object.keys(OPERATION_FIELDS)));
  });
});

test("the crate has the package's version, and every copy that travels alone has its licence", () => {
  expect(read('rust/Cargo.toml')).toContain(`\nversion = "${VERSION}"`);
  for (const folder of ['go/crabrix', 'rust', 'plugin']) expect(read(`${folder}/LICENSE`)).toBe(read('LICENSE'));
});
