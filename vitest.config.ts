import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['{packages,relay,web,test}/**/*.test.ts'],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
