import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createNativeEngine, type NativeOptions } from '@crabrix/engine/node';
import type { Engine } from '@crabrix/runtime';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { describeWith } from '../../support/programs.ts';
import { type JobOptions, perform, type Source } from '../jobs.ts';

export const manifest = (more = '', name = 'demo', edition = '2021') =>
  `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "${edition}"\n${more}\n`;

export const program = (body: string, more = '') => ({
  'Cargo.toml': manifest(more),
  'src/main.rs': `fn main() {\n${body}\n}\n`,
});

export const inRoom = (id: string, ms = 600_000) => ({ room: { id, expiresAt: Date.now() + ms } });

/** One of the projects under `cases/`. */
export function readCase(name: string): Record<string, string> {
  const folder = join(import.meta.dirname, '../cases', name);
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

type Run = (source: Source, options?: JobOptions) => ReturnType<typeof perform>;

const runOn =
  (engine: () => Engine): Run =>
  (source, options) =>
    perform(engine(), source, { entryFile: null, ...options });

export interface CargoSubject {
  run: Run;
  engine(): Engine;
  /** The engine's own CRABRIX_HOME. */
  home: string;
  /** Another native engine, for one test. It has the same home unless told otherwise. */
  create(options?: NativeOptions): Promise<{ engine: Engine; run: Run }>;
}

export function describeCargo(title: string, body: (subject: CargoSubject) => void): void {
  describeWith(['bwrap', 'cargo'], title, () => {
    const home = mkdtempSync(join(tmpdir(), 'crabrix-cargo-'));
    let engine: Engine;
    beforeAll(async () => {
      engine = await createNativeEngine({ home });
    });
    afterAll(() => {
      engine.close();
      rmSync(home, { recursive: true, force: true, maxRetries: 10 });
    });
    body({
      home,
      engine: () => engine,
      run: runOn(() => engine),
      async create(options) {
        const another = await createNativeEngine({ home, ...options });
        onTestFinished(() => another.close());
        return { engine: another, run: runOn(() => another) };
      },
    });
  });
}

export const counts = (passed: number, failed: number, ignored = 0) => ({ passed, failed, ignored });

export const library = (source: string, more = '') => ({ 'Cargo.toml': manifest(more), 'src/lib.rs': source });

/** What Cargo gives for each of `cases/` but `dice`, which needs typing. */
export const CASES = [
  ['leap-year', 'test', { outcome: 'failed', counts: counts(0, 1, 1) }],
  ['doc-test', 'test', { outcome: 'failed', counts: counts(0, 1), tests: [{ path: 'src/lib.rs', line: 1 }] }],
  ['default-feature', 'test', { outcome: 'failed', counts: counts(1, 1) }],
  ['broken-bin', 'check', { outcome: 'compile-error', diagnostics: [{ path: 'src/lib.rs', code: 'E0308' }] }],
  ['lib-and-bin', 'run', { outcome: 'ok', stdout: '7\n', stderr: '' }],
  ['lib-and-bin', 'test', { outcome: 'failed', counts: { failed: 1 } }],
  ['workspace', 'run', { outcome: 'ok', stdout: '120\n' }],
  ['workspace', 'test', { outcome: 'ok', counts: counts(1, 0) }],
  ['pkg-version', 'run', { stdout: 'tool 0.3.1\n' }],
  ['src-target', 'run', { stdout: '64\n' }],
  ['if-let-2024', 'run', { stdout: '1\n' }],
  ['tail-2024', 'run', { stdout: '4\n' }],
] as const;
