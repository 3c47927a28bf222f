// A verdict on a change, quickly: lint, types, the build, and tests that touch every package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** The suites that cover the most for their time. None needs a browser or a compiler. */
const SUITES = [
  'packages/protocol/src/vectors.test.ts',
  ...['library', 'editing', 'operations', 'blindness', 'mcp'].map((name) => `test/${name}.test.ts`),
  ...['commits', 'connection', 'door', 'restore'].map((name) => `test/simulation/scenarios/${name}.test.ts`),
  'test/hosting/server.test.ts',
  'test/hosting/claims.test.ts',
  'test/folder/syncing.test.ts',
];

const VITEST = 'vitest run --reporter dot --maxWorkers 100%';

const STEPS = {
  lint: 'npm run --silent lint',
  // The native compiler needs a fraction of the time of `tsc`, which CI runs.
  types: 'tsgo',
  // These share the modules that they load. The vectors' test replaces one, so it runs with the suites.
  'unit tests': `${VITEST} --no-isolate --exclude "**/{convergence,vectors}.test.ts" /src/`,
  suites: `npm run --silent build -- --no-types && ${VITEST} ${SUITES.join(' ')}`,
};

const failed: string[] = [];
await Promise.all(
  Object.entries(STEPS).map(async ([name, command]) => {
    const [status] = await once(spawn(command, { shell: true, stdio: 'inherit' }), 'exit');
    if (status !== 0) failed.push(name);
  }),
);
if (failed.length > 0) process.exitCode = 1;
console.log(
  failed.length > 0
    ? `Failed: ${failed.join(', ')}.`
    : 'The quick checks pass. They leave out the browser, running code, tunnels, Go and Rust: `npm test` has those.',
);
