import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const CLI = fileURLToPath(new URL('../../../dist/cli.js', import.meta.url));
const run = promisify(execFile);

/** Something that keeps two clones in step. */
export interface Tool {
  name: string;
  left: string;
  right: string;
  /** The processes of the sending side and, if it has its own, of the receiving side. */
  pids: number[];
  /** Resolves once changes to this many files, made after the call and by `change`, have been written. */
  carry(count: number, change: () => void): Promise<void>;
}

export type Cleanups = (() => unknown)[];

function clones(repository: string, scratch: string, name: string) {
  const [left, right] = [join(scratch, `${name}-left`), join(scratch, `${name}-right`)];
  for (const folder of [left, right]) execFileSync('git', ['clone', '-q', repository, folder]);
  return { left, right };
}

function stopLater(child: ChildProcess, cleanups: Cleanups) {
  cleanups.push(() => child.exitCode === null && child.kill() && once(child, 'exit'));
}

/** User and system time, the process's own and its children's, which Linux counts in hundredths of a second. */
export function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0);
}

/** `pair` and `join` with their default settings, through a relay in a process of its own, as users have it. */
export async function startCrabrix(
  repository: string,
  scratch: string,
  acceptAll: boolean,
  cleanups: Cleanups,
): Promise<Tool> {
  const { left, right } = clones(repository, scratch, 'crabrix');
  const start = async (...args: string[]) => {
    const env = { ...process.env, CRABRIX_HOME: join(scratch, 'home') };
    const child = spawn(process.execPath, [CLI, ...args], { env, stdio: ['pipe', 'pipe', 'ignore'] });
    stopLater(child, cleanups);
    const lines = createInterface(child.stdout);
    const [first] = await once(lines, 'line', { signal: AbortSignal.timeout(120_000) });
    return { pid: child.pid!, lines, first };
  };
  const relay = await start('relay', '--port=0');
  const pair = await start('pair', left, '--json', '--relay', relay.first);
  const { link } = JSON.parse(pair.first);
  const guest = await start('join', link, right, '--json', '--no-run', ...(acceptAll ? ['--accept-all'] : []));
  let received = 0;
  guest.lines.on('line', (line) => {
    const { kind, paths } = JSON.parse(line);
    if (kind === 'received') received += paths.length;
  });
  const carry = async (count: number, change: () => void) => {
    const [wanted, signal] = [received + count, AbortSignal.timeout(30_000)];
    change();
    while (received < wanted) await once(guest.lines, 'line', { signal });
  };
  return { name: 'Crabrix', left, right, pids: [pair.pid, guest.pid], carry };
}

/** A daemon of its own, with one session between two local folders. It is told to flush, so it never waits to poll. */
export async function startMutagen(program: string, repository: string, scratch: string, cleanups: Cleanups) {
  const { left, right } = clones(repository, scratch, 'mutagen');
  const env = { ...process.env, MUTAGEN_DATA_DIRECTORY: join(scratch, 'mutagen'), MUTAGEN_DISABLE_AUTOSTART: '1' };
  const ask = async (...args: string[]) => (await run(program, args, { env, timeout: 60_000 })).stdout.trim();
  const version = await ask('version');
  const daemon = spawn(program, ['daemon', 'run'], { env, stdio: 'ignore' });
  stopLater(daemon, cleanups);
  while (daemon.exitCode === null && !(await ask('sync', 'list').catch(() => ''))) await sleep(50);
  await ask('sync', 'create', '--name=bench', '--no-global-configuration', '--ignore-vcs', left, right);
  const carry = async (_count: number, change: () => void) => {
    change();
    await ask('sync', 'flush', 'bench');
  };
  await carry(0, () => {});
  return { name: `Mutagen ${version}`, left, right, pids: [daemon.pid!], carry } satisfies Tool;
}
