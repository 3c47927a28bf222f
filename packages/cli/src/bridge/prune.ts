import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';

const UNUSED_MS = 7 * 24 * 60 * 60_000;

/** Each start of a bridge touches its folder. */
function isOld(folder: string): boolean {
  return Date.now() - statSync(folder).mtimeMs > UNUSED_MS;
}

/** The command lines of all processes but the one that is unpacking now. Throws where there is no `ps`. */
function otherCommands(): string[] {
  const listed = execFileSync('ps', ['-A', '-ww', '-o', 'pid=', '-o', 'args='], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return listed.split('\n').filter((line) => Number.parseInt(line, 10) !== process.ppid);
}

/** Removes the bridges that nothing has started for a week and that nothing runs from. In doubt, they stay. */
export function pruneBridges(cache: string): void {
  try {
    const old = readdirSync(cache).filter((name) => /^[0-9a-f]{20}(\.|$)/.test(name) && isOld(join(cache, name)));
    const commands = old.length > 0 ? otherCommands() : [];
    // The plugin runs its bridge in its own process, whose command line does not say which.
    if (commands.some((command) => /(crabrix|plugin).*start\.mjs/i.test(command))) return;
    for (const name of old) {
      const folder = join(cache, name);
      if (commands.some((command) => command.includes(name)) || !isOld(folder)) continue;
      // A start that comes now finds no folder rather than half of one, and unpacks anew.
      const doomed = `${folder}.${randomUUID()}`;
      renameSync(folder, doomed);
      rmSync(doomed, { recursive: true });
    }
  } catch {
    // The next start tries again.
  }
}
