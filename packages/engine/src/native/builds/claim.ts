import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/**
 * Takes a folder for this process alone and returns the way to give it up, or undefined if another holds it.
 * A claim lasts as long as its process: one that lapsed by time would not survive a laptop's sleep.
 */
export function claim(folder: string): (() => void) | undefined {
  const claims = join(folder, 'claims');
  const own = `${process.pid}-${randomUUID()}`;
  const withdraw = (name: string): void => rmSync(join(claims, name), { force: true });
  try {
    mkdirSync(claims, { recursive: true, mode: 0o700 });
    // Each writes before it looks, so of two that come at once at least one sees the other.
    writeFileSync(join(claims, own), '');
    const others = readdirSync(claims).filter((name) => name !== own);
    if (others.some((name) => isAlive(Number.parseInt(name, 10)))) return void withdraw(own);
    for (const name of others) withdraw(name);
    return () => withdraw(own);
  } catch (error) {
    // Its holder has just deleted it.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
