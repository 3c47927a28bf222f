import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Engine } from '@crabrix/runtime';
import type { CrateSource } from './crates/set.ts';
import { crabrixHome } from './home.ts';
import type { EngineOptions } from './limits.ts';
import type { MachineAnalyzer } from './native/analyzer/analyzer.ts';
import type { NativeOptions } from './native/context.ts';
import { openBundle } from './toolchain/bundle.ts';
import { type CacheOptions, loadAsset, loadBundle } from './toolchain/cache.ts';
import { wasmEngine } from './wasm/engine.ts';
import type { TaskWorker } from './wasm/task.ts';

export { DEFAULT_JOB_LIMITS, type EngineOptions, type JobLimits } from './limits.ts';
export type { MachineAnalyzer, NativeOptions };

/** Does no work until `prepare` or the first job, and never keeps the process alive while idle. */
export function createWasmEngine(options: EngineOptions & CacheOptions = {}): Engine {
  return wasmEngine(
    {
      async loadDevice() {
        const { folderStore } = await import('./crates/store.ts');
        const { CRATES } = await import('./crates/asset.ts');
        const loadCrates: CrateSource = (signal, onProgress) =>
          loadAsset(CRATES, { home: options.home, signal, onProgress });
        return { spawn, cores: availableParallelism(), loadCrates, store: folderStore(options) };
      },
      async loadToolchain(report, signal) {
        const onProgress = (loaded: number, total: number) => report({ step: 'downloading', loaded, total });
        return openBundle(await loadBundle({ home: options.home, signal, onProgress }));
      },
    },
    options,
  );
}

/** Rejects with `RUNTIME_UNAVAILABLE`, saying what is missing, unless a trial program runs in the sandbox. */
export async function createNativeEngine(options: NativeOptions = {}): Promise<Engine> {
  const { nativeEngine } = await import('./native/backend.ts');
  return nativeEngine(options);
}

/** Rejects with `RUNTIME_UNAVAILABLE`, saying what to install, unless rust-analyzer can run in the sandbox. */
export async function findAnalyzer(options: NativeOptions = {}): Promise<MachineAnalyzer> {
  return (await import('./native/analyzer/analyzer.ts')).findAnalyzer(options);
}

/** Deletes what native engines on this machine have kept for a room that has ended. */
export async function forgetBuilds(roomId: string): Promise<void> {
  const { BuildFolders } = await import('./native/builds/build-folders.ts');
  const folders = new BuildFolders(crabrixHome(), Number.POSITIVE_INFINITY);
  await folders.forget(roomId).finally(() => folders.close());
}

function spawn(): TaskWorker {
  // The host's own flags, such as --input-type or --inspect, would break a worker.
  const options = { execArgv: [], env: {} };
  const worker = import.meta.url.endsWith('.ts')
    ? new Worker(sourceLoader(), { ...options, env: process.env, eval: true })
    : new Worker(new URL('./engine-worker.js', import.meta.url), options);
  return {
    perform(task, onReport, onError) {
      worker.removeAllListeners('message').removeAllListeners('error');
      worker.on('message', onReport).on('error', onError).postMessage(task);
      worker.ref();
    },
    rest: () => worker.unref(),
    terminate: () => void worker.terminate(),
  };
}

/** In a checkout there is no bundle, so the worker loads its TypeScript through tsx. */
function sourceLoader(): string {
  const tsx = JSON.stringify(createRequire(import.meta.url).resolve('tsx/cjs/api'));
  return `require(${tsx}).require('./engine-worker.ts', ${JSON.stringify(import.meta.url)})`;
}
