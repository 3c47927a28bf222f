import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { SystemName } from './entrants.ts';
import type { Commands } from './worker.ts';

export const WORKER_FOLDER = 'test/bench/peers/dist';
const GIVE_UP_MS = 600_000;

export type Worker = {
  [Name in keyof Commands]: (...parameters: Parameters<Commands[Name]>) => Promise<Awaited<ReturnType<Commands[Name]>>>;
};

/** Runs `measure` with a server and `clientCount` client processes, all fresh, and ends them afterwards. */
export async function withProcesses<T>(
  system: SystemName,
  clientCount: number,
  measure: (url: string, server: Worker, ...clients: Worker[]) => Promise<T>,
): Promise<T> {
  const children = Array.from({ length: 1 + clientCount }, () =>
    fork(`${WORKER_FOLDER}/worker.js`, [system], {
      execArgv: ['--expose-gc'],
      serialization: 'advanced',
      timeout: GIVE_UP_MS,
    }),
  );
  const exits = children.map((child) => once(child, 'exit'));
  const workers = children.map((child) => {
    const waiting = new Map<number, (result: unknown) => void>();
    child.on('message', ({ id, result }: any) => waiting.get(id)?.(result));
    const call = (command: string, parameters: unknown[]) =>
      new Promise((resolve) => child.send({ id: waiting.set(waiting.size + 1, resolve).size, command, parameters }));
    return new Proxy({} as Worker, {
      get:
        (_worker, command: string) =>
        (...parameters: unknown[]) =>
          call(command, parameters),
    });
  });
  const run = async (): Promise<T> => {
    await Promise.all(children.map((child) => once(child, 'message')));
    const [server, ...clients] = workers as [Worker, ...Worker[]];
    return measure(await server.serve(), server, ...clients);
  };
  const crash = Promise.race(exits).then(() => Promise.reject(new Error(`A process of ${system} ended early.`)));
  try {
    return await Promise.race([run(), crash]);
  } finally {
    for (const child of children) if (child.connected) child.disconnect();
    await Promise.all(exits);
  }
}
