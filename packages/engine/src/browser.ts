import { CrabrixError } from '@crabrix/protocol';
import type { Engine } from '@crabrix/runtime';
import type { LoaderReport } from './browser/loader-worker.ts';
import type { Progress } from './engine.ts';
import type { EngineOptions } from './limits.ts';
import type { Toolchain } from './toolchain/bundle.ts';
import { BUNDLE_NAME, TOOLCHAIN_CACHE } from './toolchain/pin.ts';
import { wasmEngine } from './wasm/engine.ts';
import type { TaskWorker } from './wasm/task.ts';

export { DEFAULT_JOB_LIMITS, type EngineOptions, type JobLimits } from './limits.ts';

/** A download that is silent for this long fails, so that the next job starts it afresh. */
const STALL_MS = 20_000;
const STALLED = 'The download of the Rust toolchain has stalled. Check your connection, then try again.';

/** `toolchainUrl` is the relay's `<base>/toolchain/`. Nothing is downloaded until `prepare` or the first job. */
export function createWasmEngine(toolchainUrl: string | URL, options: EngineOptions = {}): Engine {
  const baseUrl = asFolder(toolchainUrl);
  const loadDevice = async () => {
    const { cacheStore, relayCrates } = await import('./browser/crates.ts');
    const store = cacheStore('crabrix-compiled-1', baseUrl);
    return { spawn, cores: navigator.hardwareConcurrency, loadCrates: relayCrates(baseUrl), store };
  };
  return wasmEngine({ loadDevice, loadToolchain: (report, signal) => loadToolchain(baseUrl, report, signal) }, options);
}

/** Whether this browser has kept the toolchain, so that starting an engine needs no download. */
export async function hasToolchain(toolchainUrl: string | URL): Promise<boolean> {
  const kept = caches.match(asFolder(toolchainUrl) + BUNDLE_NAME, { cacheName: TOOLCHAIN_CACHE });
  return kept.then(Boolean, () => false);
}

function asFolder(url: string | URL): string {
  return new URL(url, location.href).href.replace(/\/?$/, '/');
}

function loadToolchain(baseUrl: string, report: (progress: Progress) => void, signal: AbortSignal): Promise<Toolchain> {
  if (!crossOriginIsolated) {
    throw new CrabrixError('RUNTIME_UNAVAILABLE', 'This page is not cross-origin isolated, which running Rust needs.', {
      retryable: false,
      action: "Open it in a tab of its own, and let any proxy pass on the relay's Cross-Origin headers.",
    });
  }
  const loader = new Worker(new URL('./browser/loader-worker.ts', import.meta.url), { type: 'module' });
  let stall: ReturnType<typeof setTimeout> | undefined;
  return new Promise<Toolchain>((resolve, reject) => {
    const watch = ({ step }: Progress): void => {
      clearTimeout(stall);
      if (step !== 'starting') stall = setTimeout(() => reject(new Error(STALLED)), STALL_MS);
    };
    signal.addEventListener('abort', () => reject(signal.reason));
    loader.onerror = (event) => reject(workerError(event));
    loader.onmessageerror = (event) => reject(workerError(event));
    loader.onmessage = ({ data }: MessageEvent<LoaderReport>) => {
      if ('progress' in data) {
        watch(data.progress);
        report(data.progress);
      } else if ('error' in data) reject(new Error(data.error));
      else resolve(data.toolchain);
    };
    loader.postMessage(baseUrl);
  }).finally(() => {
    clearTimeout(stall);
    loader.terminate();
  });
}

function spawn(): TaskWorker {
  const worker = new Worker(new URL('./browser/task-worker.ts', import.meta.url), { type: 'module' });
  return {
    perform(task, onReport, onError) {
      worker.onmessage = ({ data }) => onReport(data);
      worker.onerror = (event) => onError(workerError(event));
      worker.postMessage(task);
    },
    rest() {},
    terminate: () => worker.terminate(),
  };
}

function workerError(event: Event): Error {
  return new Error(`The engine's worker failed: ${event instanceof ErrorEvent ? event.message : 'it could not load'}.`);
}
