import { spawnSync } from 'node:child_process';

/** Signals a process that was started detached, and all that it has started. */
export function killGroup(leader: number, signal: 'SIGTERM' | 'SIGKILL'): void {
  try {
    if (process.platform === 'win32') spawnSync('taskkill', ['/T', '/F', '/PID', `${leader}`], { windowsHide: true });
    else process.kill(-leader, signal);
  } catch {
    // Nothing is left of it.
  }
}
