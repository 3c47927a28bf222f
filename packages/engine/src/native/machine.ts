import { execFile } from 'node:child_process';
import { homedir } from 'node:os';
import { promisify } from 'node:util';
import { CrabrixError } from '@crabrix/protocol';
import which from 'which';
import { seccompFilter } from './seccomp.ts';

/** What the native engine uses of this machine. */
export interface Machine {
  bwrap: string;
  prlimit: string;
  sysroot: string;
  version: string;
  seccomp: Buffer;
}

export function noNativeEngine(reason: string, remedy: string): CrabrixError {
  const action = `${remedy}, or use the wasm engine.`;
  return new CrabrixError('RUNTIME_UNAVAILABLE', `There is no native engine here: ${reason}`, {
    action,
    retryable: false,
  });
}

export async function inspectMachine(): Promise<Machine> {
  const seccomp = seccompFilter();
  if (process.platform !== 'linux' || !seccomp) {
    throw noNativeEngine('its sandbox needs Linux on x86-64 or ARM64.', 'Run on such a machine');
  }
  const bwrap = await find('bwrap', 'bubblewrap');
  const prlimit = await find('prlimit', 'util-linux');
  const rustc = await find('rustc', 'Rust');
  // From the home folder, so that the rust-toolchain file of whatever project is current has no say.
  const ask = (argument: string) =>
    promisify(execFile)(rustc, [argument], { cwd: homedir() }).catch((error) => {
      throw noNativeEngine(`rustc does not start. ${error.stderr}`.trim(), 'Repair the Rust installation');
    });
  const [sysroot, version] = await Promise.all([ask('--print=sysroot'), ask('--version')]);
  return { bwrap, prlimit, seccomp, sysroot: sysroot.stdout.trim(), version: version.stdout.split(/\s/)[1] ?? '' };
}

async function find(program: string, source: string): Promise<string> {
  const path = await which(program, { nothrow: true });
  if (!path) throw noNativeEngine(`${program} is not on the PATH.`, `Install ${source}`);
  return path;
}
