import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, statfsSync, statSync } from 'node:fs';
import { MIB } from '../../limits.ts';
import type { Breach, Caps } from './command.ts';

const LOOK_MS = 100;
const MEASURE_MS = 10_000;
/** How far a disk may fill beyond the cap during a command, whether or not the files that fill it can be found. */
const UNSEEN_BYTES = 8192 * MIB;

type Tree = NonNullable<Caps['tree']>;

/** Applies the caps that count all of a sandbox's processes together. `pid` is its first. Returns the way to stop. */
export function watchTree(pid: string, { tree, memoryBytes }: Caps, breach: (cap: Breach) => void): () => void {
  if (!tree) return () => {};
  const lookAtDisk = diskWatch(tree, () => breach('disk'));
  const timer = setInterval(() => {
    const { threads, bytes } = census(`/proc/${pid}/root/proc`);
    if (threads > tree.processes) breach('processes');
    else if (bytes > memoryBytes) breach('memory');
    lookAtDisk();
  }, LOOK_MS);
  return () => clearInterval(timer);
}

/** Processes and folders come and go while they are being read. */
function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function census(proc: string): { threads: number; bytes: number } {
  // Until the sandbox has a root of its own, that path leads to the host's processes.
  const names = orElse([], () => (statSync(proc).dev === statSync('/proc').dev ? [] : readdirSync(proc)));
  const total = { threads: 0, bytes: 0 };
  for (const name of names.filter((each) => /^\d+$/.test(each))) {
    const status = orElse('', () => readFileSync(`${proc}/${name}/status`, 'utf8'));
    for (const [, field, value] of status.matchAll(/^(Threads|RssAnon|RssShmem|VmSwap):\s+(\d+)/gm)) {
      if (field === 'Threads') total.threads += Number(value);
      else total.bytes += Number(value) * 1024;
    }
  }
  return total;
}

/** Free space is cheap to ask for, so it decides when the folder is worth measuring. */
function diskWatch({ folder, diskBytes }: Tree, breach: () => void): () => void {
  const free = (): number =>
    orElse(Number.NaN, () => {
      const { bfree, bsize } = statfsSync(folder);
      return bfree * bsize;
    });
  const freeAtFirst = free();
  let last = { free: freeAtFirst, at: Date.now(), bytes: diskBytes / 2 };
  let isMeasuring = false;
  return () => {
    const now = { free: free(), at: Date.now() };
    if (freeAtFirst - now.free > diskBytes + UNSEEN_BYTES) return breach();
    const isDue = last.free - now.free > (diskBytes - last.bytes) / 2 || now.at - last.at > MEASURE_MS;
    if (isMeasuring || !isDue) return;
    isMeasuring = true;
    // Unlike a walk by paths, du cannot be led out of the folder by a link that appears while it looks.
    execFile('du', ['-sk', '--', folder], (_, output) => {
      last = { ...now, bytes: (Number.parseInt(output, 10) || 0) * 1024 };
      isMeasuring = false;
      if (last.bytes > diskBytes) breach();
    });
  };
}
