import {
  defaultProgram,
  type Package,
  type PackageTarget,
  programsOf,
  readWorkspace,
  type Workspace,
} from '@crabrix/project/cargo';
import type { JobRequest, JobResult } from '@crabrix/runtime';
import { type Driver, unsupported } from '../backend.ts';

const MAX_CHOICES = 12;

function choices(names: string[]): string {
  const more = names.length > MAX_CHOICES ? `, and ${names.length - MAX_CHOICES} more` : '';
  return names.slice(0, MAX_CHOICES).join(', ') + more;
}

/** For a job that `Backend.cargo` was given, which has a manifest. */
export function workspaceOf({ request, texts }: Driver): Workspace {
  return readWorkspace({
    paths: request.files.map(({ path }) => path),
    read: (path) => texts[path] ?? '',
  }) as Workspace;
}

/** The packages that a job checks, builds or tests, or why there are none. */
export function selectPackages(
  { members, defaultMembers, packages }: Workspace,
  request: JobRequest,
): Package[] | JobResult {
  if (!request.package) return defaultMembers;
  const named = [...members, ...packages].find(({ name }) => name === request.package);
  if (named) return [named];
  return unsupported(
    `The project has no package ${request.package}. It has ${choices(members.map(({ name }) => name))}.`,
  );
}

/** The program that a job runs: the one that it names, else the entry file's, else that of a plain `cargo run`. */
export function selectProgram(workspace: Workspace, request: JobRequest): PackageTarget | JobResult {
  const packages = selectPackages(workspace, request);
  if ('outcome' in packages) return packages;
  const reach = request.package ? packages : [...new Set([...packages, ...workspace.members])];
  const programs = programsOf(reach);
  const kind = request.example ? 'example' : 'bin';
  const name = request[kind];
  const program = name
    ? programs.find(({ target }) => target.kind === kind && target.name === name)
    : (programs.find(({ target }) => target.path === request.entryFile) ??
      defaultProgram(packages) ??
      defaultProgram(reach));
  if (program) return program;
  if (programs.length === 0) {
    const next = request.operation === 'debug' ? 'Debug one of its tests by giving its name as the filter' : 'Test it';
    return unsupported(`There is no program to run, only a library. ${next}, or add a src/main.rs.`);
  }
  const problem = name ? `There is no ${kind} named ${name}.` : 'No one program is the default.';
  return unsupported(`${problem} Choose ${choices(programs.map(({ target }) => `${target.kind} ${target.name}`))}.`);
}
