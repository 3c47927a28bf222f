import { createWasmEngine, type JobLimits } from '@crabrix/engine/node';
import type { Engine } from '@crabrix/runtime';
import { afterAll, beforeAll, expect } from 'vitest';
import { provideCrates } from '../../crates/mirror.ts';
import { CACHE, describeWith } from '../../support/programs.ts';
import type { CargoSubject } from '../cargo/projects.ts';
import { perform } from '../jobs.ts';

export const saying = (...parts: string[]) => expect.stringMatching(new RegExp(parts.join('.*')));

export const locking = (...packages: string[]) => ({
  'Cargo.lock': packages
    .map((each) => each.split(' '))
    .map(([name, version]) => `[[package]]\nname = "${name}"\nversion = "${version}"\nsource = "registry+index"\n`)
    .join(''),
});

/** A suite for projects with a manifest. Cargo is needed only to download the crates. */
export function describeWasm(
  title: string,
  body: (subject: Pick<CargoSubject, 'run'>) => void,
  limits?: Partial<JobLimits>,
): void {
  describeWith('cargo', title, () => {
    let engine: Engine;
    beforeAll(async () => {
      await provideCrates(CACHE);
      engine = createWasmEngine({ home: CACHE, limits: { runMs: 180_000, ...limits } });
      await engine.prepare();
    });
    afterAll(() => engine.close());
    body({ run: (source, options) => perform(engine, source, { entryFile: null, ...options }) });
  });
}
