// How long a save takes from one checkout to another, and what an idle pair costs.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createRelay } from '@crabrix/relay';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));
const [repository, saves = '200', idleSeconds = '60'] = process.argv.slice(2);
if (!repository || process.platform !== 'linux') {
  console.error('Usage, on Linux: npm run bench:folder -- GIT_REPOSITORY [SAVES] [IDLE_SECONDS]');
  process.exit(1);
}

const scratch = mkdtempSync(join(tmpdir(), 'crabrix-bench-'));
const [left, right] = [join(scratch, 'left'), join(scratch, 'right')];
const relay = await createRelay({ port: 0 });
const children: ChildProcess[] = [];

async function start(...args: string[]) {
  const env = { ...process.env, CRABRIX_HOME: join(scratch, 'home'), CRABRIX_RELAY: relay.url };
  const child = spawn(process.execPath, [CLI, ...args, '--json'], { env, stdio: ['pipe', 'pipe', 'ignore'] });
  children.push(child);
  const [line] = await once(createInterface(child.stdout), 'line', { signal: AbortSignal.timeout(120_000) });
  return { pid: child.pid!, first: JSON.parse(line) };
}

/** User and system time, the process's own and its children's, which Linux counts in hundredths of a second. */
function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + 10 * Number(ticks), 0);
}

/** Saves by rename, and waits until the other folder has the same bytes. Undefined if the file is held there. */
async function save(path: string, isHeld: () => boolean) {
  const text = `// saved\n${readFileSync(join(left, path), 'utf8')}`;
  const watcher = watch(dirname(join(right, path)));
  const arrived = new Promise<number>((resolve) => {
    watcher.on('change', () => readFileSync(join(right, path), 'utf8') === text && resolve(performance.now()));
  });
  writeFileSync(join(scratch, 'saving'), text);
  const began = performance.now();
  renameSync(join(scratch, 'saving'), join(left, path));
  let ended: number | undefined;
  while (!ended && !isHeld()) {
    if (performance.now() - began > 30_000) throw new Error(`${path} never arrived.`);
    ended = await Promise.race([arrived, sleep(100, undefined)]);
  }
  watcher.close();
  return ended && ended - began;
}

try {
  for (const folder of [left, right]) execFileSync('git', ['clone', '-q', repository, folder]);
  const pair = await start('pair', left);
  const guest = await start('join', pair.first.link, right, '--no-run');
  let held = '';
  children[1]!.stdout!.on('data', (chunk) => {
    if (String(chunk).includes('"event":"held"')) held += chunk;
  });
  const sources = (pair.first.files as { path: string; bytes: number }[]).filter(({ path }) => path.endsWith('.rs'));
  const count = Math.min(Number(saves), sources.length);
  const bySize = sources.sort((a, b) => a.bytes - b.bytes);
  // Each is saved once, from the smallest file to the largest, so every save is a file's first.
  const chosen = Array.from(
    { length: count },
    (_, n) => bySize[Math.round((n * (bySize.length - 1)) / Math.max(1, count - 1))]!,
  );
  await sleep(2000);
  const before = [pair, guest].map(({ pid }) => cpuMs(pid));
  const times: number[] = [];
  for (const { path } of chosen) {
    const ms = await save(path, () => held.includes(JSON.stringify(path)));
    if (ms) times.push(ms);
    await sleep(50);
  }
  const largest = times.at(-1)!;
  const at = (share: number) => times.sort((a, b) => a - b)[Math.ceil(share * times.length) - 1]!.toFixed(1);
  const [sending, receiving] = [pair, guest].map(({ pid }, index) =>
    ((cpuMs(pid) - before[index]!) / count).toFixed(1),
  );
  console.log(
    `${pair.first.files.length} files. ${times.length} first saves arrived, and ${count - times.length} were held.`,
  );
  console.log(`Save to other folder: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, slowest ${at(1)} ms.`);
  console.log(`The largest file (${chosen.at(-1)!.bytes} bytes): ${largest.toFixed(1)} ms.`);
  console.log(`CPU for a save: ${sending} ms to send, ${receiving} ms to receive.`);
  await sleep(10_000);
  const idle = cpuMs(pair.pid);
  await sleep(Number(idleSeconds) * 1000);
  console.log(`Idle pair: ${((cpuMs(pair.pid) - idle) / Number(idleSeconds) / 10).toFixed(2)}% of a core.`);
} finally {
  const running = children.filter((child) => child.exitCode === null && child.kill());
  await Promise.all(running.map((child) => once(child, 'exit')));
  await relay.close();
  rmSync(scratch, { recursive: true, force: true });
}
