// A verdict on a change, quickly: lint, types, the build, and tests that touch every package.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

/** The unit tests, and the suites that cover the most for their time. None needs a browser or a compiler. */
const TESTS = [
  '/src/',
  ...['library', 'editing', 'operations', 'blindness', 'mcp'].map((name) => `test/${name}.test.ts`),
  ...['commits', 'connection', 'door', 'restore'].map((name) => `test/simulation/scenarios/${name}.test.ts`),
  'test/hosting/server.test.ts',
  'test/hosting/claims.test.ts',
  'test/folder/syncing.test.ts',
];

const STEPS = {
  lint: 'npm run --silent lint',
  types: 'tsc --incremental --tsBuildInfoFile .cache/tsc.json',
  tests: `npm run --silent build -- --no-types && vitest run --reporter dot --maxWorkers 100% --exclude "**/convergence.test.ts" ${TESTS.join(' ')}`,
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
