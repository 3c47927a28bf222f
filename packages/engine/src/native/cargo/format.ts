import { normalizeText } from '@crabrix/project';
import type { JobResult } from '@crabrix/runtime';
import { COMPILED, type Driver, type Execution } from '../../backend.ts';
import { launch, tool } from '../sandbox/launch.ts';
import { CargoRemarks } from './remarks.ts';
import { breached } from './step.ts';
import type { Workshop } from './workshop.ts';

/** Runs `cargo fmt`, or without a manifest rustfmt on the entry file, and hands over the files that changed. */
export async function format(workshop: Workshop, driver: Driver): Promise<JobResult> {
  const { machine, cargoLimits } = workshop.context;
  const { files, entryFile, edition, package: only } = driver.request;
  const argv = Object.hasOwn(driver.texts, 'Cargo.toml')
    ? [tool(machine, 'cargo'), 'fmt', only ? `--package=${only}` : '--all']
    : [tool(machine, 'rustfmt'), `--edition=${edition}`, `./${entryFile}`];
  await workshop.lay(files);
  const result = await driver.execute((): Execution => {
    const rustfmt = launch(machine, workshop.command(argv));
    const remarks = new CargoRemarks(() => false);
    rustfmt.stream(0).end();
    rustfmt.stream(1).resume();
    rustfmt.stream(2).on('data', (bytes) => remarks.write(bytes));
    const ending = (code: number): JobResult => {
      if (rustfmt.breach) return breached(rustfmt.breach, cargoLimits);
      remarks.text = remarks.text.replace(/^(Error |`cargo metadata`)/gm, 'error: $&');
      return code === 0 ? COMPILED : remarks.failure(code, driver);
    };
    return { result: rustfmt.exitCode.then(ending), kill: () => rustfmt.kill(), resume() {}, setBreakpoints() {} };
  }, cargoLimits);
  if (result.outcome !== 'ok') return result;
  for (const { path } of files.filter((file) => file.path.endsWith('.rs') && !file.binary)) {
    if (workshop.mirror.hasChanged(path)) driver.formatted(path, normalizeText(await workshop.mirror.read(path)).text);
  }
  return result;
}
