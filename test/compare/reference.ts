import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

export interface Answer {
  outcome: 'ok' | 'failed' | 'compile-error' | 'unresolved';
  passed: number;
  failed: number;
}

/** What plain `cargo test --no-fail-fast` makes of a copy of the project, with no network but loopback. Kept in `cache`. */
export function cargoAnswer(project: string, cache: string): Answer {
  const kept = join(cache, `${basename(project)}.json`);
  if (existsSync(kept)) return JSON.parse(readFileSync(kept, 'utf8'));
  const cwd = join(mkdtempSync(join(tmpdir(), 'crabrix-compare-')), basename(project));
  cpSync(project, cwd, { recursive: true });
  const env = {
    ...process.env,
    CARGO_PROFILE_DEV_DEBUG: '0',
    CARGO_INCREMENTAL: '0',
  };
  const options = { cwd, env, encoding: 'utf8', maxBuffer: 1 << 28 } as const;
  const fetched = spawnSync('cargo', ['fetch'], options);
  const offline = ['--dev-bind', '/', '/', '--unshare-net', 'cargo', 'test', '--offline', '--no-fail-fast'];
  const { status, stdout, stderr } = fetched.status === 0 ? spawnSync('bwrap', offline, options) : fetched;
  rmSync(join(cwd, '..'), { recursive: true });
  if (status === null) throw new Error(`Cargo was interrupted in ${project}.`);

  // Deliberately not the engines' own reader of this output.
  const summaries = [...stdout.matchAll(/^test result: \w+\. (\d+) passed; (\d+) failed/gm)];
  const sum = (group: number) => summaries.reduce((total, summary) => total + Number(summary[group]), 0);
  const failure = fetched.status ? 'unresolved' : /^ +Finished /m.test(stderr) ? 'failed' : 'compile-error';
  const answer: Answer = { outcome: status === 0 ? 'ok' : failure, passed: sum(1), failed: sum(2) };
  mkdirSync(cache, { recursive: true });
  writeFileSync(kept.replace(/json$/, 'log'), stderr + stdout);
  writeFileSync(kept, JSON.stringify(answer));
  return answer;
}
