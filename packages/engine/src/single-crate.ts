import { isManifest, isWithin } from '@crabrix/project/cargo';
import type { JobResult } from '@crabrix/runtime';
import { type Backend, type Driver, type Invocation, unsupported } from './backend.ts';
import { harnessArguments, runsTests } from './libtest.ts';

const CARGO_OPTIONS = ['package', 'bin', 'example', 'features'] as const;

const isSet = (option: string | string[] | boolean | undefined): boolean =>
  Array.isArray(option) ? option.length > 0 : !!option;

/** A job for a project without a manifest: rustc on the entry file, with the standard library alone. */
export async function performSingleCrate(backend: Backend, driver: Driver): Promise<JobResult> {
  const { request, texts } = driver;
  const { entryFile, edition, operation, stdin, interactive, release } = request;
  if (entryFile === null) return unsupported('The project has no entry file. Add a main.rs, or choose an entry.');
  if (operation === 'format' && backend.format) return backend.format(driver);
  const stray = CARGO_OPTIONS.find((name) => isSet(request[name]));
  if (stray) return unsupported(`The option ${stray} is Cargo's. Add a Cargo.toml, or leave it out.`);
  const args = runsTests(request) ? harnessArguments(request) : request.args;
  const needs = { args, release, interactive };
  const lacking = (['args', 'release', 'interactive'] as const).find(
    (name) => isSet(needs[name]) && !backend.heeds?.includes(name),
  );
  if (lacking) return unsupported(`This engine cannot take ${lacking}. Run the job on a native engine.`);

  const nested = Object.keys(texts).find(
    (path) => isManifest(path) && isWithin(entryFile, path.replace(/\/[^/]*$/, '')),
  );
  if (nested)
    driver.omit(`Only the entry file was built, since ${nested} is not at the root. Share its folder instead.`);
  const crate = { files: texts, tree: request.files, entryFile, edition, stdin, ...needs };
  const execute = (invocation: Invocation) => driver.execute((observer) => backend.execute(invocation, observer));
  const isLibrary = /(^|\/)lib\.rs$/.test(entryFile);
  if (operation !== 'debug') {
    return execute({ ...crate, operation, library: isLibrary && operation !== 'run' && operation !== 'test' });
  }
  const run = runsTests(request) ? 'test' : 'run';
  const built = await execute({ ...crate, operation: 'build', library: run === 'test' });
  if (built.outcome !== 'ok') return built;
  return driver.debug((debug, observer) => backend.execute({ ...crate, operation: run, debug }, observer));
}
