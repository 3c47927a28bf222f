import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { GIVE_UP_MS } from './peer.ts';
import { CLI } from './places.ts';

/** A command that keeps running. */
export interface Running {
  /** The first line of its stdout. */
  first: string;
  /** Gives the next line that matches, on either stream. */
  next(pattern: RegExp): Promise<string>;
  /** The same, after typing a line. */
  type(line: string, answer: RegExp): Promise<string>;
  close(): Promise<unknown>;
}

/** Starts a command, and waits for its first line on stdout or for one on stderr that `isReady` matches. */
export async function serve(args: string[], added?: object, isReady?: RegExp): Promise<Running> {
  const child = spawn(process.execPath, [CLI, ...args], { env: { ...process.env, ...added } });
  const [stdout, stderr] = [createInterface(child.stdout), createInterface(child.stderr)];
  const said: string[] = [];
  stderr.on('line', (line) => said.push(line));
  const closed = once(child, 'close');
  const next = (pattern: RegExp, streams = [stdout, stderr]): Promise<string> =>
    new Promise((resolve, reject) => {
      const hear = (line: string): void => {
        if (!pattern.test(line)) return;
        for (const stream of streams) stream.off('line', hear);
        resolve(line);
      };
      for (const stream of streams) stream.on('line', hear);
      const fail = (): void => reject(new Error(`crabrix ${args[0]} never said ${pattern}.\n${said.join('\n')}`));
      void Promise.race([closed, pause(GIVE_UP_MS, undefined, { ref: false })]).then(fail);
    });
  return {
    first: await (isReady ? next(isReady) : next(/^/, [stdout])),
    next,
    type(line, answer) {
      child.stdin.write(`${line}\n`);
      return next(answer);
    },
    close() {
      child.kill();
      return closed;
    },
  };
}
