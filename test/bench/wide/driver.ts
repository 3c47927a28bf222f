import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

/** A result in the library's shape, with at least the fields that the steps check. */
export interface Answer {
  ms: number;
  result: any;
}

/** One interface, addressed by the names and arguments of the MCP tools. */
export interface Driver {
  call(tool: string, input?: Record<string, any>): Promise<Answer>;
  close(): Promise<unknown>;
}

/** In place of a relay's address: this machine's own relay, behind a tunnel. */
export const PUBLIC = '--public';

export interface Interface {
  /** The rows that it has no feature for. */
  lacks?: RegExp;
  /** Resolves when a first call could be made. */
  start(relay: string): Promise<Driver>;
}

export async function answer(work: () => Promise<unknown>): Promise<Answer> {
  const start = performance.now();
  const result = await work();
  return { ms: performance.now() - start, result };
}

/** One of `programs/`. Each prints a line when it is ready, then times one call for each line of JSON that it reads. */
export function program(command: string, args: string[] = [], added?: object): Interface {
  return {
    lacks: /^diff|go to/,
    async start(relay) {
      const child = spawn(command, [...args, relay], {
        env: { ...process.env, ...added },
        stdio: ['pipe', 'pipe', 'inherit'],
      });
      const closed = once(child, 'close');
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      const next = async (): Promise<Answer> => {
        const { value, done } = await lines.next();
        if (done) throw new Error(`${command} ended early.`);
        return JSON.parse(value);
      };
      await next();
      return {
        call(tool, input) {
          child.stdin.write(`${JSON.stringify({ tool, ...input })}\n`);
          return next();
        },
        close() {
          child.stdin.end();
          return closed;
        },
      };
    },
  };
}
