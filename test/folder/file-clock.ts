import fs, { type Stats, statSync, writeFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { scratchFolder } from '../support/processes.ts';

/** Returns once a change to any file would give it new times. */
export function awaitNextTick(): void {
  const probe = join(scratchFolder(), 'probe');
  const touch = () => {
    writeFileSync(probe, 'x');
    return statSync(probe).ctimeMs;
  };
  for (const first = touch(); touch() === first; );
}

/** Replaces a function of `node:fs` for every module, until the test ends. */
export function spyOnFs(name: 'statSync' | 'lstatSync' | 'readFileSync') {
  const spy = vi.spyOn(fs, name as 'statSync');
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
  return spy;
}

/** Holds `Date` at a time, until the test ends. */
export function setClock(now: number): void {
  vi.setSystemTime(now);
  onTestFinished(() => void vi.useRealTimers());
}

function changeFileTimes(change: (ms: number) => number): void {
  const changed = (stats?: Stats) =>
    stats && Object.assign(stats, { mtimeMs: change(stats.mtimeMs), ctimeMs: change(stats.ctimeMs) });
  for (const name of ['statSync', 'lstatSync'] as const) {
    const real = fs[name];
    spyOnFs(name).mockImplementation((...args) => changed(real(...args) as Stats));
  }
}

/** All that follows happens in one tick, as on a file system that keeps only seconds. */
export function stopFileClock(): void {
  const now = Math.floor(Date.now() / 1000) * 1000;
  setClock(now);
  changeFileTimes(() => now);
}

/** Whatever has been changed so far was changed an hour ago. */
export function ageFiles(): void {
  awaitNextTick();
  const now = Date.now();
  changeFileTimes((ms) => (ms < now ? ms - 3_600_000 : ms));
}
