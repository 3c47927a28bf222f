import type { PackageTarget } from '@crabrix/project/cargo';
import type { JobRequest } from '@crabrix/runtime';
import { harnessArguments } from '../../libtest.ts';

export type Subcommand = 'check' | 'build' | 'clippy' | 'run' | 'test';

/** The progress bar is the only place where Cargo says how many steps a build has. */
const PROGRESS = ['--config=term.progress.when="always"', '--config=term.progress.width=100'];
const DOC_TEST = /^(\S+) - (?:(\S+).* )?\(line \d+\)$/;

export function picksDocTest({ filter = '' }: JobRequest): boolean {
  return DOC_TEST.test(filter);
}

/** Cargo's arguments for a job. `program` is the one that it runs, or builds in order to debug. */
export function cargoArguments(
  subcommand: Subcommand,
  request: JobRequest,
  program?: PackageTarget,
  { noRun = false } = {},
): string[] {
  const { features = [], release, bin, example } = request;
  const owner = program?.package.name ?? request.package;
  const targets = program
    ? [`--${program.target.kind}=${program.target.name}`]
    : [bin && `--bin=${bin}`, example && `--example=${example}`].filter((flag) => !!flag);
  const flags = [
    subcommand,
    '--message-format=json',
    ...PROGRESS,
    ...(owner ? [`--package=${owner}`] : []),
    ...(targets as string[]),
    ...features.map((feature) => `--features=${feature}`),
    ...(release ? ['--release'] : []),
  ];
  if (subcommand === 'run') return [...flags, '--', ...(request.args ?? [])];
  if (subcommand !== 'test') return flags;

  // rustdoc splits a filter at its spaces, so a documentation test is found by its item, or else by its file.
  const [, file, item = file] = DOC_TEST.exec(request.filter ?? '') ?? [];
  const kinds = request.operation === 'debug' ? ['--tests'] : item ? ['--doc'] : [];
  const harness = harnessArguments(item ? { ...request, filter: item, exact: false } : request);
  return [
    ...flags,
    ...(targets.length > 0 ? [] : kinds),
    ...(noRun ? ['--no-run'] : ['--no-fail-fast', '--', ...harness]),
  ];
}
