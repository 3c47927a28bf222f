import type { Engine } from '@crabrix/runtime';
import { type BackendLoader, LazyEngine } from '../engine.ts';
import { DEFAULT_JOB_LIMITS, type EngineOptions } from '../limits.ts';
import type { Toolchain } from '../toolchain/bundle.ts';
import { TOOLCHAIN } from '../toolchain/pin.ts';
import type { Device } from './backend.ts';

/** All that differs between a browser and Node. */
export interface WasmPlatform {
  loadDevice(): Promise<Device>;
  loadToolchain(...loading: Parameters<BackendLoader>): Promise<Toolchain>;
}

export function wasmEngine(platform: WasmPlatform, options: EngineOptions): Engine {
  const { runMs } = options.limits ?? {};
  const limits = { ...DEFAULT_JOB_LIMITS, ...(runMs && { testMs: runMs }), ...options.limits };
  return new LazyEngine(
    { name: 'wasm', version: TOOLCHAIN.rustcVersion, fallback: options.fallback },
    limits,
    async (report, signal) => {
      report({ step: 'starting', loaded: 0, total: 1 });
      // Most visitors of a page never run anything, so this is not part of its first load.
      const [toolchain, device, { WasmBackend }] = await Promise.all([
        platform.loadToolchain(report, signal),
        platform.loadDevice(),
        import('./backend.ts'),
      ]);
      const backend = new WasmBackend(toolchain, device, limits);
      report({ step: 'starting', loaded: 0, total: 1 });
      await backend.prepare(signal);
      return backend;
    },
  );
}
