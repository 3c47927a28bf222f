import { createHash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { targetsOf, type Workspace } from '@crabrix/project/cargo';
import { type JobResult, sourceFile } from '@crabrix/runtime';
import { COMPILE_ERROR, type Driver, unsupported } from '../../backend.ts';
import { type CargoConfig, parseToml } from '../../cargo/config.ts';
import { plainDiagnostic } from '../../diagnostics.ts';
import { Mirror } from '../builds/mirror.ts';
import type { Command, Mount } from '../sandbox/command.ts';
import { launch, tool, toolFolder } from '../sandbox/launch.ts';
import { CargoRemarks } from './remarks.ts';
import { manifestsOf, refuseSources } from './sources.ts';
import { breached } from './step.ts';
import { type UserSettings, userSettings, withoutPasswords } from './user-settings.ts';
import { LOCK, type Workshop } from './workshop.ts';

const NETWORK_TROUBLE =
  /spurious network|failed to (download|fetch|query|clone|update|load source)|download of .* failed|--offline/;

/** Of a job, what fetching needs. */
export type FetchJob = Pick<Driver, 'texts' | 'signal' | 'progress' | 'note'>;

/** The last fetch that succeeded: a digest of what it was given, and the lock that came of it. */
interface Fetched {
  key: string;
  lock: string;
}

/**
 * Downloads a project's crates into its workshop, and gives the lock file to build with, or the job's result.
 * Cargo has the network here, so it sees nothing of the room but checked manifests, the lock and empty crate roots.
 */
export async function fetchCrates(
  workshop: Workshop,
  workspace: Workspace,
  config: CargoConfig,
  job: FetchJob,
): Promise<string | JobResult> {
  const { machine, allowGit } = workshop.context;
  const { texts } = job;
  const manifests = manifestsOf(workspace, texts);
  const broken = manifests.find((path) => !parseToml(texts[path] ?? ''));
  if (broken) {
    const { message = 'It is not valid TOML.', line = 1 } =
      workspace.problems.find(({ path }) => path === broken) ?? {};
    job.note(plainDiagnostic('error', message, { path: broken, line }));
    return COMPILE_ERROR;
  }
  const refusal = refuseSources(manifests, texts, allowGit);
  if (refusal) return unsupported(refusal);

  const user = userSettings();
  const roots = new Set(targetsOf(workspace.packages).map(({ target }) => target.path));
  const files = [
    ...manifests.map((path) => sourceFile(path, texts[path] ?? '')),
    ...[...roots]
      .filter((path) => path.endsWith('.rs') && Object.hasOwn(texts, path))
      .map((path) => sourceFile(path, '')),
  ];
  // Crates for other platforms are left out, unless the project's own flags may switch some of them on.
  const platform = config.cfgs.length > 0 ? [] : [`--target=${machine.triple}`];
  const given = [files.map(({ path, hash }) => [path, hash]), texts[LOCK], platform, user.mirror, machine.version];
  const key = createHash('sha256').update(JSON.stringify(given)).digest('hex');
  const record = join(workshop.folder, 'fetched.json');
  const last: Fetched | undefined = await readFile(record, 'utf8')
    .then(JSON.parse)
    .catch(() => undefined);
  if (last?.key === key) return last.lock;

  const isRemote = !user.mirror || /^(sparse\+)?https?:/.test(user.mirror);
  const needsRegistry = workspace.packages.some(({ dependencies }) =>
    dependencies.some(({ source }) => source.kind === 'registry'),
  );
  if (!isRemote && needsRegistry) {
    return unsupported(
      "This machine's Cargo takes crates from a folder of its user's, which a room may not see. Use another machine.",
    );
  }
  await rm(record, { force: true });
  await workshop.configure(
    user.mirror && isRemote ? { 'crates-io': { 'replace-with': 'mirror' }, mirror: { registry: user.mirror } } : {},
  );
  // Without a lock of its own, a room keeps the versions that it was first given.
  const lock = texts[LOCK] ?? last?.lock;
  const skeleton = new Mirror(join(workshop.folder, 'manifests'), workshop.owner);
  await skeleton.sync(lock === undefined ? files : [...files, sourceFile(LOCK, lock)]);
  const failure = await run(
    workshop,
    fetchCommand(workshop, { ...workshop.project, host: skeleton.folder, writable: true }, user, platform),
    job,
  );
  if (failure) return failure;
  const fetched: Fetched = { key, lock: await skeleton.read(LOCK) };
  await writeFile(record, JSON.stringify(fetched));
  return fetched.lock;
}

/** The standard library's own dependencies, without which rust-analyzer knows little of it. Gives a failure's result. */
export function fetchForLibrary(workshop: Workshop, library: Mount, job: FetchJob): Promise<JobResult | undefined> {
  const flags = ['--locked', `--target=${workshop.context.machine.triple}`];
  const command = fetchCommand(workshop, library, userSettings(), flags);
  // Its manifest uses features of nightly Cargo.
  return run(workshop, { ...command, env: { ...command.env, RUSTC_BOOTSTRAP: '1' } }, job);
}

function fetchCommand(workshop: Workshop, project: Mount, user: UserSettings, flags: string[]): Command {
  const { machine, allowGit } = workshop.context;
  const needsGit = allowGit || (!!user.mirror && !user.mirror.startsWith('sparse+'));
  const command: Required<Omit<Command, 'scratch' | 'channel'>> = {
    argv: [tool(machine, 'cargo'), 'fetch', `--manifest-path=${join(workshop.seen(project), 'Cargo.toml')}`, ...flags],
    // Cargo looks for settings from here upwards.
    cwd: parse(workshop.folder).root,
    env: {
      ...user.env,
      HOME: workshop.seen(workshop.home),
      CARGO_HOME: workshop.seen(workshop.home),
      CARGO_CACHE_RUSTC_INFO: '0',
      RUSTC: tool(machine, 'rustc'),
      // Told to use a git program that it cannot find, Cargo reaches no repository at all.
      PATH: toolFolder(machine),
      CARGO_NET_GIT_FETCH_WITH_CLI: String(!needsGit),
    },
    mounts: [project, { ...workshop.home, writable: true }],
    copies: [],
    tools: true,
    network: true,
    caps: workshop.caps,
  };
  for (const [name, host] of Object.entries(user.certificates)) {
    const stats = statSync(host, { throwIfNoEntry: false });
    const mount = { host, inside: `/etc/ssl/${name}` };
    if (!stats) continue;
    if (stats.isDirectory()) command.mounts.push(mount);
    else command.copies.push({ inside: mount.inside, data: readFileSync(host) });
    command.env[name] = workshop.seen(mount);
  }
  return command;
}

async function run(workshop: Workshop, command: Command, job: FetchJob): Promise<JobResult | undefined> {
  const { machine, cargoLimits } = workshop.context;
  job.signal.throwIfAborted();
  const cargo = launch(machine, command);
  const patience = AbortSignal.timeout(cargoLimits.fetchMs);
  const kill = (): void => cargo.kill();
  for (const signal of [job.signal, patience]) signal.addEventListener('abort', kill);
  let done = 0;
  const remarks = new CargoRemarks((verb, subject) => {
    if (verb === 'Downloaded' && / v\d/.test(subject))
      job.progress({ step: 'fetching', done: ++done, total: 0, name: subject.split(' ')[0] ?? '' });
    else if (verb === 'Updating' && done === 0) job.progress({ step: 'fetching', done, total: 0, name: '' });
  });
  cargo.stream(0).end();
  cargo.stream(2).on('data', (bytes) => remarks.write(bytes));
  const code = await cargo.exitCode;
  for (const signal of [job.signal, patience]) signal.removeEventListener('abort', kill);
  if (code === 0) return undefined;
  if (cargo.breach) return breached(cargo.breach, cargoLimits);
  if (patience.aborted) {
    return {
      outcome: 'timeout',
      exitCode: null,
      message: `Fetching crates took over ${cargoLimits.fetchMs / 1000} seconds and was stopped.`,
    };
  }
  if (NETWORK_TROUBLE.test(remarks.text)) {
    const cause = withoutPasswords(remarks.text.slice(Math.max(0, remarks.text.lastIndexOf('error: ')))).trim();
    return {
      outcome: 'engine-error',
      exitCode: null,
      message: `Crates could not be fetched. Check this machine's network, then try again.\n${cause}`,
    };
  }
  return remarks.failure(code, job);
}
