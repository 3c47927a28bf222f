import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{packages,relay,web,test}/**/*.test.ts'],
    // Tests mostly wait for other programs, so the default of one worker on two cores would leave one idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    // These only guard against a hang, so they leave room for a slow and busy machine.
    testTimeout: 180_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 60_000, interval: 20 } },
  },
});
