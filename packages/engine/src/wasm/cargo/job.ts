import type { Package, PackageTarget, Table } from '@crabrix/project/cargo';
import type { JobResult } from '@crabrix/runtime';
import { COMPILE_ERROR, COMPILED, type Driver, unsupported } from '../../backend.ts';
import { parseToml, readConfig } from '../../cargo/config.ts';
import { selectPackages, selectProgram, workspaceOf } from '../../cargo/selection.ts';
import { readLock } from '../../crates/versions.ts';
import { plainDiagnostic } from '../../diagnostics.ts';
import { runsTests } from '../../libtest.ts';
import type { Compiler } from '../compiler.ts';
import { Sources } from '../sources.ts';
import { Build, type Context, type Crate, externsOf, USE_CARGO } from './build.ts';
import { lackingFeatures, programCrates, testCrates } from './crates.ts';
import { debugProgram, debugTest } from './debugging.ts';
import { closure, edgesOf, type Unit } from './graph.ts';
import type { Libraries } from './libraries.ts';
import { Locator, Refusal } from './locator.ts';
import { featuresByPackage, type Plan, planBuild, standIns } from './plan.ts';
import { PLATFORM } from './platform.ts';
import { inWords, Runner } from './runner.ts';
import { step } from './step.ts';
import { testAll } from './testing.ts';
import { doubts, findUnconfirmed } from './unconfirmed.ts';

/** Does what Cargo would for a project with a manifest, as far as the engine can, and says where it cannot. */
export async function performCargo(driver: Driver, compiler: Compiler, libraries: Libraries): Promise<JobResult> {
  const { request, texts } = driver;
  const workspace = workspaceOf(driver);
  const refuse = (problems: typeof workspace.problems): JobResult => {
    for (const { path, line = 1, message } of problems) driver.note(plainDiagnostic('error', message, { path, line }));
    return { ...COMPILE_ERROR, message: `Cargo would refuse ${problems[0]?.path}: ${problems[0]?.message}.` };
  };
  if (workspace.problems.length > 0) return refuse(workspace.problems);
  const config = readConfig(texts, PLATFORM);
  if (config.omitted) driver.omit(config.omitted);
  const profile = { release: !!request.release, testing: runsTests(request) };
  const sources = new Sources(request.files, texts);
  try {
    return await perform({ driver, compiler, libraries, workspace, sources, profile, config });
  } catch (error) {
    if (error instanceof Refusal) return refuse([{ path: error.manifestPath, message: error.message }]);
    throw error;
  }
}

async function perform(context: Context): Promise<JobResult> {
  const { driver, workspace, profile } = context;
  const { request } = driver;
  const runsProgram = !profile.testing && (request.operation === 'run' || request.operation === 'debug');
  const program = runsProgram || request.bin || request.example ? selectProgram(workspace, request) : undefined;
  if (program && 'outcome' in program) return program;
  const packages = program ? [program.package] : selectPackages(workspace, request);
  if ('outcome' in packages) return packages;

  const lock = parseToml(driver.texts['Cargo.lock'] ?? '');
  if (!lock) throw new Refusal('Cargo.lock', 'it is not valid TOML. Correct it, or delete it');
  const unknown = findUnconfirmed(workspace, lock, featuresByPackage({ packages, features: request.features ?? [] }));
  const plan = await planFor(context, lock, packages, profile.testing || program?.target.kind === 'example');
  const [first] = plan.roots;
  if (!first) return unsupported(`The wasm engine lacks ${inWords([...plan.blocked.values()].flat())}. ${USE_CARGO}`);
  for (const [{ name }, lacks] of plan.blocked)
    driver.omit(`The package ${name} was left out: it needs ${inWords(lacks)}.`);
  const crates = program
    ? [chosenCrate(context, first, program)]
    : plan.roots.flatMap(profile.testing ? testCrates : programCrates);

  const needed = [...(program ? [] : plan.roots), ...crates.flatMap((crate) => [...externsOf(crate).values()])];
  const build = new Build(context);
  const built = await step(
    context,
    (controls, observer) => build.compile(needed, controls, observer).then(() => COMPILED),
    { compileMs: context.compiler.limits.compileMs * (closure(needed).length || 1) },
  );
  const result = built.outcome === 'ok' ? await performCrates(new Runner(context, build, plan), crates) : built;

  const units = closure(needed);
  const { locked, unconfirmed } = standIns([...units.flatMap(({ direct }) => direct ?? []), ...unknown.standIns]);
  const used = units.flatMap((unit) => edgesOf(unit, ['normal', 'dev']).map(([dependency]) => dependency));
  for (const sentence of [...unconfirmed, ...doubts(unknown, used)]) driver.omit(sentence);
  const message = [...new Set([result.message ?? [], locked, result.outcome === 'ok' ? [] : unconfirmed].flat())].join(
    ' ',
  );
  return message ? { ...result, message } : result;
}

function planFor(
  { driver, libraries, workspace, config }: Context,
  lock: Table,
  packages: Package[],
  usesDev: boolean,
): Promise<Plan> {
  const report = (done: number, total: number) => driver.progress({ step: 'fetching', done, total, name: 'crates' });
  const crates = () => libraries.crates(driver.signal, report);
  // The first resolver lets dev-dependencies turn features on for every build.
  const devDependencies = packages
    .flatMap(({ dependencies }) => dependencies)
    .filter(
      ({ kind, source }) => kind === 'dev' && (usesDev || (workspace.resolver === '1' && source.kind === 'path')),
    );
  const locator = new Locator(workspace, readLock(lock), crates);
  return planBuild(locator, { packages, features: driver.request.features ?? [], devDependencies, cfgs: config.cfgs });
}

function chosenCrate({ profile }: Context, unit: Unit, { target }: PackageTarget): Crate {
  const lacking = lackingFeatures(unit, target).join(', ');
  if (lacking) throw new Refusal(unit.package.manifestPath, `\`${target.name}\` requires the features ${lacking}`);
  return { unit, target, role: profile.testing ? 'test' : 'plain' };
}

async function performCrates(runner: Runner, crates: Crate[]): Promise<JobResult> {
  const { operation, args } = runner.context.driver.request;
  if (runner.context.profile.testing)
    return operation === 'debug' ? debugTest(runner, crates) : testAll(runner, crates);
  if (operation === 'debug') return debugProgram(runner, crates[0] as Crate);
  let failure: JobResult | undefined;
  for (const crate of crates) {
    const { result } = await runner.step(crate, operation === 'run' ? { args } : undefined);
    if (operation === 'run') return result;
    if (result.outcome !== 'ok') failure ??= result;
  }
  return failure ?? COMPILED;
}
