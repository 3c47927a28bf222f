import type { Machine } from '../machine.ts';
import type { Command, Launched } from './command.ts';
import { launch } from './launch.ts';

/** Not bubblewrap's --block-fd, which lets the command go when this process dies. The rest of stdin is the command's. */
const GATE = ['/bin/sh', '-c', 'read -r _ && exec "$@"', 'sh'];

/** A sandbox that is made while other work goes on, and in which nothing runs before `start`. */
export interface Standby {
  start(): Launched;
  /** Ends it unless it was started. */
  dismiss(): Promise<unknown>;
}

/** For a command with `tools`. Without a sandbox there is nothing to make ahead. */
export function standBy(machine: Machine, command: Command): Standby | undefined {
  if (!machine.sandbox) return undefined;
  let launched: Launched;
  try {
    launched = launch(machine, { ...command, argv: [...GATE, ...command.argv] });
  } catch {
    // The command is then launched in its turn, which says what is wrong.
    return undefined;
  }
  const ended = launched.exitCode.catch(() => {});
  let isStarted = false;
  return {
    start() {
      isStarted = true;
      launched.stream(0).write('\n');
      return launched;
    },
    dismiss() {
      if (!isStarted) launched.kill();
      return ended;
    },
  };
}
