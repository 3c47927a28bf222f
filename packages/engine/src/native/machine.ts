import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { homedir, release } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CrabrixError } from '@crabrix/protocol';
import which from 'which';
import type { Platform } from '../cargo/platform.ts';
import type { Bubblewrap } from './sandbox/bubblewrap.ts';
import { HAS_FILTER } from './sandbox/seccomp.ts';

const NOBODY = 65534;
const COMPONENTS = { cargo: 'cargo', clippy: 'cargo-clippy', rustfmt: 'cargo-fmt' };

export const UNCONFINED = "pass --no-sandbox, which lets a room's code do whatever you can";

/** What the native engine uses of this machine. */
export interface Machine extends Platform {
  /** Absent only under `--no-sandbox`. */
  sandbox?: Bubblewrap;
  sysroot: string;
  version: string;
  has: Record<keyof typeof COMPONENTS, boolean>;
}

export function noNativeEngine(reason: string, remedy: string): CrabrixError {
  return new CrabrixError('RUNTIME_UNAVAILABLE', `There is no native engine here: ${reason}`, {
    action: `${remedy}.`,
    retryable: false,
  });
}

export async function inspectMachine(sandboxed: boolean): Promise<Machine> {
  const rustc = await find('rustc', 'Install Rust');
  const sandbox = sandboxed ? await inspectSandbox() : undefined;
  // From the home folder, so that the rust-toolchain file of whatever project is current has no say.
  const ask = async (argument: string): Promise<string> => {
    const { stdout } = await promisify(execFile)(rustc, [argument], { cwd: homedir() }).catch((error) => {
      throw noNativeEngine(`rustc does not start. ${error.stderr}`.trim(), 'Repair the Rust installation');
    });
    return stdout.trim();
  };
  const [sysroot, about, cfgs] = await Promise.all([ask('--print=sysroot'), ask('-vV'), ask('--print=cfg')]);
  const field = (name: string): string => new RegExp(`^${name}: (\\S+)`, 'm').exec(about)?.[1] ?? '';
  const has = (program: string): boolean => !!which.sync(program, { path: join(sysroot, 'bin'), nothrow: true });
  return {
    sandbox,
    sysroot,
    version: field('release'),
    triple: field('host'),
    cfgs: cfgs.split(/\r?\n/),
    has: { cargo: has(COMPONENTS.cargo), clippy: has(COMPONENTS.clippy), rustfmt: has(COMPONENTS.rustfmt) },
  };
}

async function inspectSandbox(): Promise<Bubblewrap> {
  if (!HAS_FILTER)
    throw noNativeEngine('its sandbox needs Linux on x86-64 or ARM64.', `Use such a machine, or ${UNCONFINED}`);
  // These two run inside the sandbox as well, which shows only the system's own folders.
  const system = (program: string): Promise<string> => find(program, 'Install util-linux', '/usr/bin:/bin');
  const isRoot = process.getuid?.() === 0 && /^\s*0\s+0\s+4294967295/.test(readFileSync('/proc/self/uid_map', 'utf8'));
  const [major = 0, minor = 0] = release().split('.').map(Number);
  return {
    bwrap: await find('bwrap', `Install bubblewrap, or ${UNCONFINED}`),
    prlimit: await system('prlimit'),
    standIn: isRoot ? { id: NOBODY, setpriv: await system('setpriv') } : undefined,
    countsProcesses: major > 5 || (major === 5 && minor >= 14),
  };
}

async function find(program: string, remedy: string, path?: string): Promise<string> {
  const found = await which(program, { path, nothrow: true });
  if (!found) throw noNativeEngine(`${program} is not ${path ? 'installed' : 'on the PATH'}.`, remedy);
  return found;
}
