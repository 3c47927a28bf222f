import { execFile } from 'node:child_process';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CrabrixError } from '@crabrix/protocol';
import which from 'which';
import type { Machine } from '../machine.ts';
import type { Mount } from '../sandbox/command.ts';
import { tool } from '../sandbox/launch.ts';

const NAME = 'rust-analyzer';

export interface Installation {
  version: string;
  /** As a sandbox with `mounts` sees it. */
  program: string;
  /** The standard library's source. */
  library: Mount;
  mounts: Mount[];
}

function missing(what: string, action: string): CrabrixError {
  return new CrabrixError('RUNTIME_UNAVAILABLE', `${what} is not installed.`, { action, retryable: false });
}

/** rustup puts a link to itself on the PATH under this name, whether or not the program is installed. */
async function findProgram({ sysroot }: Machine): Promise<{ path: string; version: string }> {
  const onPath = async (name: string): Promise<readonly string[]> =>
    (await which(name, { all: true, nothrow: true })) ?? [];
  const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  const proxies = (await onPath('rustup')).map(inodeOf);
  for (const path of [join(sysroot, 'bin', NAME), ...(await onPath(NAME))]) {
    if (proxies.includes(inodeOf(path))) continue;
    const said = await promisify(execFile)(path, ['--version'], { cwd: homedir() }).catch(() => undefined);
    if (said) return { path, version: said.stdout.trim().split(' ')[1] ?? '' };
  }
  throw missing(NAME, 'Run: rustup component add rust-analyzer rust-src');
}

export async function findInstallation(machine: Machine): Promise<Installation> {
  const { path, version } = await findProgram(machine);
  const source = process.env.RUST_SRC_PATH || join(machine.sysroot, 'lib/rustlib/src/rust/library');
  if (!existsSync(join(source, 'core'))) {
    throw missing("rust-src, the standard library's source,", 'Run: rustup component add rust-src');
  }
  const library = { host: realpathSync(source), inside: '/library' };
  // The toolchain's own finds its libraries by its place there.
  if (path === join(machine.sysroot, 'bin', NAME))
    return { version, program: tool(machine, NAME), library, mounts: [library] };
  const program = { host: realpathSync(path), inside: `/${NAME}` };
  return { version, program: program.inside, library, mounts: [library, program] };
}
