import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildTimeTargets, type Package, type PackageTarget, packageAt, type Workspace } from '@crabrix/project/cargo';
import type { Driver } from '../../backend.ts';
import { BREAKPOINTS_VARIABLE, DEBUG_CRATE, DEVICES } from '../../debug/crate.ts';
import { plainDiagnostic } from '../../diagnostics.ts';
import { makeFolder } from '../builds/mirror.ts';
import { DEBUG_LIBRARY, debugLibrary } from '../crate-folder.ts';
import type { Command } from '../sandbox/command.ts';
import type { Workshop } from './workshop.ts';

/** Beyond this much source, adding checkpoints to all of it would take minutes. */
const MAX_PAUSABLE_LENGTH = 256 * 1024;
const WRAPPER = 'rustc-wrapper';

/** The files that get checkpoints: those of these packages and of the project's libraries that they use. */
export function pausableFiles(
  workspace: Workspace,
  packages: Package[],
  program: PackageTarget | undefined,
  driver: Driver,
): string[] {
  const { texts, request } = driver;
  const used = new Set(packages);
  for (const { dependencies } of used) {
    for (const { source } of dependencies) {
      const next = source.kind === 'path' && workspace.packages.find(({ folder }) => folder === source.folder);
      if (next) used.add(next);
    }
  }
  // What runs during the build is not the program.
  const early = buildTimeTargets({ ...workspace, patches: [] });
  for (const { package: owner, target } of early) if (target.kind === 'lib') used.delete(owner);
  const paths = Object.keys(texts).filter(
    (path) =>
      path.endsWith('.rs') &&
      used.has(packageAt(workspace, path) as Package) &&
      !early.some(({ target }) => target.path === path),
  );
  if (paths.reduce((sum, path) => sum + (texts[path]?.length ?? 0), 0) <= MAX_PAUSABLE_LENGTH) return paths;

  const test = `fn ${request.filter?.split('::').pop()}`;
  const isWanted = (path: string): boolean =>
    !!request.breakpoints?.some((breakpoint) => breakpoint.path === path) ||
    (program ? path === program.target.path : !!texts[path]?.includes(test));
  const start = program ? "the program's own" : "the test's own";
  driver.note(
    plainDiagnostic(
      'warning',
      `In a project this large, the debugger pauses only in ${start} file and in those that had a breakpoint at the start.`,
    ),
  );
  return paths.filter(isWanted);
}

/** What a Cargo command needs so that its crates can call the debug crate, and the host's file of breakpoints. */
export async function provideDebugger(
  workshop: Workshop,
): Promise<Pick<Command, 'env' | 'mounts' | 'channel'> & { file: string }> {
  // Read-only in the sandbox, since the host writes breakpoints there while the program runs.
  const mount = { host: join(workshop.folder, 'debugger'), inside: '/target' };
  const seen = (name: string): string => join(workshop.seen(mount), name);
  // Unlike RUSTFLAGS, a wrapper is no part of Cargo's fingerprints, so dependencies stay built.
  const wrapper = `#!/bin/sh\nhere="\${0%/*}"\nexec "$@" --cap-lints=allow -L "dependency=$here" --extern "${DEBUG_CRATE.name}=$here/${DEBUG_LIBRARY}"\n`;
  await makeFolder(mount.host, undefined);
  const files = {
    [DEBUG_LIBRARY]: await debugLibrary(workshop.context),
    [WRAPPER]: wrapper,
    [DEVICES.breakpoints]: '',
  };
  for (const [name, content] of Object.entries(files)) {
    await writeFile(join(mount.host, name), content);
    await chmod(join(mount.host, name), 0o755);
  }
  return {
    env: { RUSTC_WRAPPER: seen(WRAPPER), [BREAKPOINTS_VARIABLE]: seen(DEVICES.breakpoints) },
    mounts: [mount],
    channel: true,
    file: join(mount.host, DEVICES.breakpoints),
  };
}
