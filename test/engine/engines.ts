import { createNativeEngine, createWasmEngine, type EngineOptions } from '@crabrix/engine/node';
import type { Engine } from '@crabrix/runtime';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';
import { CACHE, describeWith } from '../support/programs.ts';
import { type JobOptions, perform, type Source } from './jobs.ts';

export interface Subject {
  name: Engine['name'];
  run(source: Source, options?: JobOptions): ReturnType<typeof perform>;
  /** Another engine of the same kind, for one test. */
  create(options: EngineOptions): Promise<Engine>;
}

/** Declares the same suite for both engines. */
export function describeEngines(title: string, body: (subject: Subject) => void): void {
  const suite = (name: Engine['name'], create: (options: EngineOptions) => Promise<Engine>) => () => {
    let engine: Engine;
    beforeAll(async () => {
      // The tests of time limits set their own. Here a slow machine must not turn another outcome into a timeout.
      engine = await create({ limits: { compileMs: 150_000, runMs: 150_000 } });
      await engine.prepare();
    });
    afterAll(() => engine.close());
    body({
      name,
      run: (source, options) => perform(engine, source, options),
      async create(options) {
        const another = await create(options);
        onTestFinished(() => another.close());
        return another;
      },
    });
  };
  describe(
    `${title} (wasm)`,
    suite('wasm', async (options) => createWasmEngine({ ...options, home: CACHE })),
  );
  describeWith(['bwrap', 'rustc'], `${title} (native)`, suite('native', createNativeEngine));
}
