import { readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { type Breach, CHANNEL_FD, type Command, type Launched } from './command.ts';
import { seccompFilter } from './seccomp.ts';
import { Subprocess } from './subprocess.ts';
import { watchTree } from './watchdog.ts';

/** Where a sandbox shows the Rust toolchain. */
export const TOOLCHAIN = '/rust';

const LIBRARIES = ['/lib', '/lib64', '/usr/lib', '/usr/lib64', '/etc/ld.so.cache'];
/** Not /usr/local or /usr/src, where containers keep Cargo's home and people's projects. */
const PROGRAMS = ['/bin', '/usr/bin', '/usr/libexec', '/usr/include', '/usr/share', '/etc/alternatives'];
const NETWORK = [
  '/etc/resolv.conf',
  '/etc/hosts',
  '/etc/nsswitch.conf',
  '/etc/ssl/certs',
  '/etc/ssl/cert.pem',
  '/etc/pki',
  '/etc/ca-certificates',
  '/usr/local/share/ca-certificates',
];
const PARENTS = ['/usr', '/usr/local', '/usr/local/share', '/etc', '/etc/ssl', TOOLCHAIN];
const HOSTS = '127.0.0.1 localhost crabrix\n::1 localhost\n';
/** The kernel refuses a fork a little beyond the cap, so that the watchdog sees the cap passed and says so. */
const SPARE_PROCESSES = 16;

/** What a machine has for making sandboxes. */
export interface Bubblewrap {
  bwrap: string;
  prlimit: string;
  /** Set for root, whom no limit on processes binds: a room's code then runs as this other user. */
  standIn?: { id: number; setpriv: string };
  /** Before Linux 5.14 the limit on processes counted all of a user's, so only the watchdog can apply it. */
  countsProcesses: boolean;
}

const readOnly = (paths: string[]): string[] => paths.flatMap((path) => ['--ro-bind-try', path, path]);

/** One command under bubblewrap. It has its own loopback, and of the host's files only what it is given. */
export class Sandbox implements Launched {
  readonly exitCode: Promise<number>;
  breach?: Breach;
  readonly #process: Subprocess;

  constructor(tools: Bubblewrap, sysroot: string, command: Command) {
    const { env, cwd, caps } = command;
    const standIn = caps.tree && tools.standIn;
    const [INFO_FD, BLOCK_FD] = [CHANNEL_FD + 1, CHANNEL_FD + 2];
    const inputs: (string | Uint8Array)[] = [];
    const input = (content: string | Uint8Array): string => String(BLOCK_FD + inputs.push(content));
    const argv = [
      ...[tools.prlimit, ...resourceLimits(command), '--', tools.bwrap],
      ...['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent', '--hostname', 'crabrix'],
      ...(command.network ? ['--share-net'] : []),
      ...(standIn ? ['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID', '--userns-block-fd', String(BLOCK_FD)] : []),
      ...['--info-fd', String(INFO_FD), ...fileSystem(sysroot, command, input)],
      ...Object.entries(env).flatMap((variable) => ['--setenv', ...variable]),
      ...['--seccomp', input(seccompFilter(!!caps.oneProcess)), '--chdir', cwd, '--'],
      ...(standIn
        ? [standIn.setpriv, `--reuid=${standIn.id}`, `--regid=${standIn.id}`, '--clear-groups', '--inh-caps=-all', '--']
        : []),
      // From within the user namespace, where it counts this sandbox alone.
      ...(caps.tree && tools.countsProcesses
        ? [tools.prlimit, `--nproc=${caps.tree.processes + SPARE_PROCESSES}`, '--']
        : []),
      ...command.argv,
    ];
    const piped = [true, true, true, command.channel, true, standIn, ...inputs.map(() => true)];
    this.#process = new Subprocess(argv, { env: {}, cwd: '/', stdio: piped.map((is) => (is ? 'pipe' : 'ignore')) });
    for (const [index, content] of inputs.entries()) this.stream(BLOCK_FD + 1 + index).end(content);
    const first = text(this.stream(INFO_FD)).then(
      (info) => /"child-pid": (\d+)/.exec(info)?.[1],
      () => undefined,
    );
    this.exitCode = first.then(async (pid) => {
      if (!pid) return this.#process.exitCode;
      const unwatch = watchTree(pid, caps, (breach) => {
        this.breach ??= breach;
        this.kill();
      });
      if (standIn) this.#admit(pid, standIn.id, BLOCK_FD);
      const code = await this.#process.exitCode.finally(unwatch);
      await ended(pid);
      return code;
    });
  }

  stream(fd: number): Duplex {
    return this.#process.stream(fd);
  }

  kill(): void {
    this.#process.kill();
  }

  /** bubblewrap maps one user into its namespace, and the stand-in is a second. */
  #admit(pid: string, id: number, blockFd: number): void {
    try {
      for (const map of ['uid_map', 'gid_map']) writeFileSync(`/proc/${pid}/${map}`, `0 0 1\n${id} ${id} 1\n`);
      this.stream(blockFd).end('go').resume();
    } catch {
      this.kill();
    }
  }
}

function resourceLimits({ caps }: Command): string[] {
  return [
    // Linkers and threads reserve far more address space than they use.
    `--${caps.tree ? 'data' : 'as'}=${caps.memoryBytes}`,
    `--fsize=${caps.fileBytes}`,
    ...(caps.cpuSeconds ? [`--cpu=${caps.cpuSeconds}`] : []),
    '--core=0',
  ];
}

function fileSystem(sysroot: string, command: Command, input: (content: string | Uint8Array) => string): string[] {
  const { mounts, copies = [], scratch = [], tools, network, caps } = command;
  const hosts = caps.tree && !network ? [{ inside: '/etc/hosts', data: HOSTS, executable: false }] : [];
  const toolchain = ['bin', 'lib', 'libexec'].flatMap((part) => [
    '--ro-bind-try',
    join(sysroot, part),
    `${TOOLCHAIN}/${part}`,
  ]);
  return [
    // bubblewrap would otherwise make these for its own user alone.
    ...PARENTS.flatMap((folder) => ['--perms', '0755', '--dir', folder]),
    ...readOnly([...LIBRARIES, ...(tools ? PROGRAMS : []), ...(network ? NETWORK : [])]),
    ...(tools ? toolchain : []),
    ...['--proc', '/proc', '--ro-bind', '/dev/null', '/proc/cmdline', '--dev', '/dev'],
    ...['/tmp', ...scratch].flatMap((folder) => [
      '--perms',
      '1777',
      '--size',
      String(caps.scratchBytes),
      '--tmpfs',
      folder,
    ]),
    ...mounts.flatMap(({ host, inside, writable }) => [writable ? '--bind' : '--ro-bind', host, inside]),
    ...[...hosts, ...copies].flatMap(({ inside, data, executable }) => [
      '--perms',
      executable ? '0755' : '0644',
      '--file',
      input(data),
      inside,
    ]),
    ...['/proc', '/dev', '/'].flatMap((mount) => ['--remount-ro', mount]),
  ];
}

/** A namespace's first process ends only after the kernel has ended all of its others. */
async function ended(pid: string): Promise<void> {
  const isAlive = async () => /\) [^ZX] /.test(await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => ''));
  while (await isAlive()) await setTimeout(2);
}

export function isRestrictedByAppArmor(): boolean {
  try {
    return readFileSync('/proc/sys/kernel/apparmor_restrict_unprivileged_userns', 'utf8').trim() === '1';
  } catch {
    return false;
  }
}
