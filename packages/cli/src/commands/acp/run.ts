import { Console } from 'node:console';
import { resolve } from 'node:path';
import { Readable, Writable } from 'node:stream';
import { type AcpOptions, serveAcp } from '@crabrix/agent/acp';
import { openModel } from '../agent/model.ts';
import type { ModelOptions } from '../agent/options.ts';

export type AcpFlags = AcpOptions & ModelOptions;

export async function serve(options: AcpFlags): Promise<void> {
  // Stdout carries ACP only, whatever a dependency logs.
  globalThis.console = new Console(process.stderr);
  const model = openModel(options);
  const quit = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => quit.abort());
  const input = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const streams = { input, output: Writable.toWeb(process.stdout), signal: quit.signal };
  try {
    await serveAcp(model, { ...options, cwd: resolve(options.cwd) }, streams);
  } finally {
    process.stdin.destroy();
    await model.close();
  }
}
