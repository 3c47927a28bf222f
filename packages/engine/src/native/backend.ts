import { text } from 'node:stream/consumers';
import { type Engine, OPERATIONS, sourceFile } from '@crabrix/runtime';
import { type Backend, unsupported } from '../backend.ts';
import { LazyEngine } from '../engine.ts';
import { crabrixHome } from '../home.ts';
import { DEFAULT_JOB_LIMITS } from '../limits.ts';
import { BuildFolders } from './builds/build-folders.ts';
import { format } from './cargo/format.ts';
import { inWorkshop, performCargo } from './cargo/job.ts';
import { DEFAULT_CARGO_LIMITS, type NativeContext, type NativeOptions } from './context.ts';
import { NativeExecution } from './execution.ts';
import { inspectMachine, noNativeEngine, UNCONFINED } from './machine.ts';
import { isRestrictedByAppArmor } from './sandbox/bubblewrap.ts';
import { launch, tool } from './sandbox/launch.ts';

export async function nativeContext(options: NativeOptions): Promise<NativeContext> {
  const { home = crabrixHome(), sandbox, allowGit, limits = {} } = options;
  const cargoLimits = { ...DEFAULT_CARGO_LIMITS, ...(limits.runMs && { testMs: limits.runMs }), ...limits };
  return {
    machine: await inspectMachine(sandbox !== false),
    limits: { ...DEFAULT_JOB_LIMITS, ...limits },
    cargoLimits,
    folders: new BuildFolders(home, cargoLimits.keptBytes),
    allowGit: allowGit === true,
  };
}

export async function nativeEngine(options: NativeOptions): Promise<Engine> {
  const context = await nativeContext(options);
  // The caller's limits may be too tight for any program, which says nothing of the machine.
  const trial = engineOn({ ...context, limits: DEFAULT_JOB_LIMITS });
  const [complaint] = (await Promise.all([tryRustc(trial), tryCargo(context)])).filter((each) => each !== undefined);
  if (complaint !== undefined) throw trialFailure(complaint, context);
  context.folders.sweep().catch(() => {});
  const engine = engineOn(context);
  await engine.prepare();
  return engine;
}

function engineOn(context: NativeContext): Engine {
  const { machine, folders } = context;
  const backend: Backend = {
    heeds: ['args', 'release', 'interactive'],
    execute: (invocation, observer) => new NativeExecution(context, invocation, observer),
    async cargo(driver) {
      if (!machine.has.cargo) return unsupported('This machine has rustc but no Cargo beside it. Install Cargo there.');
      return inWorkshop(context, driver, driver.request.operation === 'format' ? format : performCargo);
    },
    format: (driver) => inWorkshop(context, driver, format),
    forget: (roomId) => void folders.forget(roomId).catch(() => {}),
    close: () => folders.close(),
  };
  // The debug crate speaks to its host through Unix's descriptors and shared memory.
  const lacks = { clippy: !machine.has.clippy, format: !machine.has.rustfmt, debug: process.platform === 'win32' };
  const operations = OPERATIONS.filter((operation) => !lacks[operation as keyof typeof lacks]);
  const traits = { version: machine.version, operations, cargo: machine.has.cargo, sandboxed: !!machine.sandbox };
  return new LazyEngine({ name: 'native', ...traits }, context.limits, async () => backend);
}

/** Containers and hardened systems often have bubblewrap but forbid the namespaces that it needs. */
async function tryRustc(engine: Engine): Promise<string | undefined> {
  let complaint = '';
  const job = engine.start(
    { files: [sourceFile('main.rs', 'fn main() {}')], entryFile: 'main.rs', edition: '2021', operation: 'run' },
    (event) => {
      if (event.kind === 'stderr') complaint += event.text;
      if (event.kind === 'diagnostic') complaint += event.diagnostic.message;
    },
  );
  const { outcome, message = complaint } = await job.result;
  return outcome === 'ok' ? undefined : message;
}

async function tryCargo({ machine, cargoLimits }: NativeContext): Promise<string | undefined> {
  if (!machine.has.cargo || !machine.sandbox) return undefined;
  const { memoryBytes, scratchBytes, processes, diskBytes } = cargoLimits;
  const caps = { memoryBytes, scratchBytes, fileBytes: scratchBytes, tree: { processes, diskBytes, folder: '/dev' } };
  const cargo = launch(machine, {
    argv: [tool(machine, 'cargo'), '--version'],
    cwd: '/',
    env: {},
    mounts: [],
    tools: true,
    caps,
  });
  cargo.stream(1).resume();
  const [complaint, code] = await Promise.all([text(cargo.stream(2)), cargo.exitCode]);
  return code === 0 ? undefined : complaint;
}

function trialFailure(complaint: string, { machine }: NativeContext): Error {
  if (!machine.sandbox) return noNativeEngine(`a trial program failed. ${complaint}`.trim(), 'Install a C linker');
  if (complaint.includes('bwrap:') && isRestrictedByAppArmor()) {
    const remedy = `Give bwrap an AppArmor profile that allows userns, as docs/cargo.md shows, or ${UNCONFINED}`;
    return noNativeEngine(`AppArmor forbids the user namespaces that bubblewrap needs. ${complaint}`.trim(), remedy);
  }
  const remedy = `Install bubblewrap 0.7 or later and a C linker, and allow unprivileged user namespaces, or ${UNCONFINED}`;
  return noNativeEngine(`a trial program failed in the sandbox. ${complaint}`.trim(), remedy);
}
