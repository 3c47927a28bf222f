import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CrabrixError } from '@crabrix/protocol';
import { placeIn } from './store.ts';

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

const locked = new Set<string>();

/** Two processes would each send every save. Gives the function that unlocks. */
export function lockFolder(home: string, root: string): () => void {
  const location = `${placeIn(home, root)}.pid`;
  mkdirSync(dirname(location), { recursive: true, mode: 0o700 });
  const pid = existsSync(location) ? Number(readFileSync(location, 'utf8')) : 0;
  if (pid === process.pid ? locked.has(location) : isRunning(pid)) {
    throw new CrabrixError('PATH_CONFLICT', `Process ${pid} already keeps "${root}" in step with a room.`, {
      action: `Quit that one first. If it is not Crabrix, delete "${location}".`,
    });
  }
  writeFileSync(location, String(process.pid));
  locked.add(location);
  return () => locked.delete(location) && rmSync(location, { force: true });
}
