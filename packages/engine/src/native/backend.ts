import { type Engine, sourceFile } from '@crabrix/runtime';
import type { Backend } from '../backend.ts';
import { LazyEngine } from '../engine.ts';
import { DEFAULT_JOB_LIMITS, type EngineOptions } from '../limits.ts';
import { NativeExecution } from './execution.ts';
import { inspectMachine, noNativeEngine } from './machine.ts';

export async function nativeEngine(options: EngineOptions): Promise<Engine> {
  const context = { machine: await inspectMachine(), limits: { ...DEFAULT_JOB_LIMITS, ...options.limits } };
  const backend: Backend = {
    execute: (invocation, observer) => new NativeExecution(context, invocation, observer),
    close() {},
  };
  const engine = new LazyEngine(
    { name: 'native', version: context.machine.version },
    context.limits,
    async () => backend,
  );
  await tryOut(engine);
  return engine;
}

/** Containers and hardened systems often have bubblewrap but forbid the namespaces that it needs. */
async function tryOut(engine: Engine): Promise<void> {
  let complaint = '';
  const job = engine.start(
    { files: [sourceFile('main.rs', 'fn main() {}')], entryFile: 'main.rs', edition: '2021', operation: 'run' },
    (event) => {
      if (event.kind === 'stderr') complaint += event.text;
      if (event.kind === 'diagnostic') complaint += event.diagnostic.message;
    },
  );
  const { outcome, message = complaint } = await job.result;
  if (outcome === 'ok') return;
  const remedy = 'Install bubblewrap 0.7 or later and a C linker, and allow unprivileged user namespaces';
  throw noNativeEngine(`a trial program failed in the sandbox. ${message}`.trim(), remedy);
}
