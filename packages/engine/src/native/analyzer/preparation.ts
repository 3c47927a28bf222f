import { existsSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { ProjectView } from '@crabrix/project';
import {
  buildTimeTargets,
  isManifest,
  isWithin,
  MANIFEST,
  manifestFor,
  readWorkspace,
  type Workspace,
} from '@crabrix/project/cargo';
import { type SourceFile, sourceFile } from '@crabrix/runtime';
import { Unanswerable } from '@crabrix/runtime/analysis';
import { type CargoConfig, CONFIG_PATHS, readConfig } from '../../cargo/config.ts';
import { textsOf } from '../../job.ts';
import { type FetchJob, fetchCrates, fetchForLibrary } from '../cargo/fetch.ts';
import { LOCK, type Workshop } from '../cargo/workshop.ts';
import type { Installation } from './installation.ts';
import { scriptInputs } from './script-inputs.ts';
import { OWN_SETTINGS } from './settings.ts';

/** A room as rust-analyzer's Cargo is to find it. */
export interface Layout {
  files: SourceFile[];
  workspace: Workspace;
  /** Changes when rust-analyzer has to start again: with what Cargo reads, and what runs or is read at build time. */
  key: string;
}

export interface Prepared {
  config: CargoConfig;
  lock: string;
  remark?: string;
}

export function layoutOf(view: ProjectView): Layout | undefined {
  const files: SourceFile[] = view.files.filter(({ path }) => !OWN_SETTINGS.test(path));
  const made = manifestFor(view);
  if (made) files.push(sourceFile(MANIFEST, made));
  const texts = textsOf(files);
  const paths = files.map(({ path }) => path);
  const workspace = readWorkspace({ paths, read: (path) => texts[path] ?? '' });
  if (!workspace) return undefined;
  const roots = buildTimeTargets(workspace).map(({ target }) => target);
  const inputs = scriptInputs(workspace, paths, texts);
  const runsAtBuildTime = (path: string): boolean =>
    roots.some((root) => path === root.path || (root.kind === 'lib' && isWithin(path, posix.dirname(root.path))));
  const deciding = files.filter(
    ({ path }) =>
      isManifest(path) || [LOCK, ...CONFIG_PATHS].includes(path) || runsAtBuildTime(path) || inputs.has(path),
  );
  const targets = workspace.packages.flatMap(({ targets }) => targets.map(({ path }) => path));
  return { files, workspace, key: JSON.stringify([deciding.map(({ path, hash }) => [path, hash]), targets]) };
}

/** Fetches the project's crates and the standard library's. It runs nothing of the room. */
export async function prepare(
  workshop: Workshop,
  { library }: Installation,
  layout: Layout,
  signal: AbortSignal,
): Promise<Prepared> {
  const { machine } = workshop.context;
  const texts = textsOf(layout.files);
  let complaint = 'Cargo cannot read the project.';
  const note: FetchJob['note'] = ({ path, line, message }) => {
    complaint = path ? `${path}:${line}: ${message}` : message;
  };
  const job: FetchJob = { texts, signal, progress: () => {}, note };
  const config = readConfig(texts, machine);
  const lock = await fetchCrates(workshop, layout.workspace, config, job);
  if (typeof lock !== 'string') throw new Unanswerable(lock.message ?? complaint);
  const done = join(workshop.folder, `library-${machine.version}`);
  if (!existsSync(done) && (await fetchForLibrary(workshop, library, job))) {
    return {
      config,
      lock,
      remark: "The standard library's own crates could not be fetched, so much of it is unknown.",
    };
  }
  writeFileSync(done, '');
  return { config, lock };
}
