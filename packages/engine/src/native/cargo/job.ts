import type { Workspace } from '@crabrix/project/cargo';
import type { JobResult } from '@crabrix/runtime';
import { COMPILED, type Driver } from '../../backend.ts';
import { parseToml, readConfig } from '../../cargo/config.ts';
import { selectPackages, selectProgram, workspaceOf } from '../../cargo/selection.ts';
import { runsTests } from '../../libtest.ts';
import type { NativeContext } from '../context.ts';
import { withTexts } from '../crate-folder.ts';
import type { Command } from '../sandbox/command.ts';
import { tool } from '../sandbox/launch.ts';
import { type Standby, standBy } from '../sandbox/standby.ts';
import { cargoArguments, picksDocTest, type Subcommand } from './arguments.ts';
import { pausableFiles, provideDebugger } from './debugging.ts';
import { fetchCrates } from './fetch.ts';
import { makersOf } from './makers.ts';
import { CargoStep, type Step } from './step.ts';
import { Workshop } from './workshop.ts';

/** Where Cargo keeps a package's build script and what it printed. */
const BUILD_SCRIPT = /^\w+\/build\/(.+)-[0-9a-f]+$/;

/** By the tenure of their folders. */
const workshops = new WeakMap<object, Workshop>();

/** Gives a job its room's workshop for as long as it takes. */
export async function inWorkshop(
  context: NativeContext,
  driver: Driver,
  task: (workshop: Workshop, driver: Driver) => Promise<JobResult>,
): Promise<JobResult> {
  const folder = await context.folders.acquire(driver.request.room, 'jobs', driver.signal);
  const workshop = workshops.get(folder.tenure) ?? new Workshop(context, folder.path);
  workshops.set(folder.tenure, workshop);
  try {
    return await task(workshop, driver);
  } finally {
    // The result need not wait for tidying up, and the next sweep makes up for one that failed.
    folder.release(() => workshop.tidy()).catch(() => {});
  }
}

/** Fetches, then runs the machine's Cargo on the room's source. */
export async function performCargo(workshop: Workshop, driver: Driver): Promise<JobResult> {
  const { machine, cargoLimits } = workshop.context;
  const { request, texts } = driver;
  const { operation, files } = request;
  const workspace = workspaceOf(driver);
  const config = readConfig(texts, machine);
  const lock = await fetchCrates(workshop, workspace, config, driver);
  if (typeof lock !== 'string') return lock;
  const packages = selectPackages(workspace, request);
  if ('outcome' in packages) return packages;
  const runs = runsTests(request) ? 'tests' : operation === 'run' || operation === 'debug' ? 'program' : undefined;
  const program = runs === 'program' ? selectProgram(workspace, request) : undefined;
  if (program && 'outcome' in program) return program;
  if (config.omitted) driver.omit(config.omitted);
  await workshop.seal.open(makersOf(workspace, files, config, lock));
  await workshop.lay(files, config, lock);

  const time = { compileMs: cargoLimits.compileMs, runMs: runs === 'tests' ? cargoLimits.testMs : cargoLimits.runMs };
  const argv = (subcommand: Subcommand, options = {}): string[] => [
    tool(machine, 'cargo'),
    ...cargoArguments(subcommand, request, program, options),
  ];
  const execute = (step: Step): Promise<JobResult> =>
    driver.execute((observer) => new CargoStep(workshop, step, driver, observer), time);
  const seal = (): Promise<void> => workshop.seal.set((made) => spentAmong(made, workspace, workshop));
  const running = (): Command => workshop.command(argv(operation as Subcommand));
  let standby = undefined as Standby | undefined;
  const compile = async (): Promise<JobResult> => {
    const command = runs === 'tests' ? argv('test', { noRun: true }) : argv(runs ? 'build' : (operation as Subcommand));
    const meanwhile = (): void => {
      if (runs && operation !== 'debug') standby = standBy(machine, running());
    };
    const result = await execute({ command: workshop.command(command), packages, meanwhile });
    await (runs ? seal() : workshop.finishWith(seal));
    return result;
  };

  try {
    // Compiling is a step of its own, so that its products are sealed before a test or program can touch them.
    // Cargo has no such step for documentation tests alone.
    const built = operation === 'test' && picksDocTest(request) ? COMPILED : await compile();
    if (built.outcome !== 'ok' || !runs) return withToolchainRemark(built, driver, machine.version);
    if (operation !== 'debug') {
      const result = await execute({ command: running(), standby, runs, packages });
      return withToolchainRemark(result, driver, machine.version);
    }
  } finally {
    await standby?.dismiss();
  }

  const { file, ...debuggerParts } = await provideDebugger(workshop);
  const command = workshop.command(argv(program ? 'run' : 'test'), debuggerParts);
  const paths = pausableFiles(workspace, program ? [program.package] : packages, program, driver);
  return driver.debug(
    ({ sources, breakpoints: table }, observer) => {
      const prepare = (): Promise<void> => workshop.lay(withTexts(files, sources), config, lock);
      return new CargoStep(
        workshop,
        { command, runs, packages, prepare, breakpoints: { file, table } },
        driver,
        observer,
      );
    },
    { ...time, paths },
  );
}

/** What a build script wrote among the source is gone by the next job, so it has to run again then. */
async function spentAmong(
  made: string[],
  { packages }: Workspace,
  { mirror }: Workshop,
): Promise<(path: string) => boolean> {
  const names = new Set(packages.map(({ name }) => name));
  const isOwnScript = (path: string): boolean => names.has(BUILD_SCRIPT.exec(path)?.[1] ?? '');
  return made.some(isOwnScript) && !(await mirror.isIntact()) ? isOwnScript : () => false;
}

/** A room never picks the toolchain, since its file may name a program to run. So say when it asks for another. */
function withToolchainRemark(result: JobResult, { texts }: Driver, version: string): JobResult {
  const text = texts['rust-toolchain'] ?? texts['rust-toolchain.toml'] ?? '';
  const channel = ((parseToml(text)?.toolchain as { channel?: unknown } | undefined)?.channel ??
    /^[\w.-]+$/.exec(text.trim())?.[0]) as string | undefined;
  const isMet =
    !channel ||
    (channel === 'stable'
      ? !version.includes('-')
      : `${version}.`.startsWith(`${channel}.`) || version.includes(`-${channel}`));
  if (isMet) return result;
  return {
    ...result,
    message:
      `${result.message ?? ''} The project asks for Rust ${channel}; this machine used its own, ${version}.`.trim(),
  };
}
