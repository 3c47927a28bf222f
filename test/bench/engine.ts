import { execFileSync } from 'node:child_process';
import type { Contest } from './figures.ts';

export const engine: Contest = {
  entrants: ['Crabrix', 'rust-wasm'],
  async measure(entrant) {
    const args = [...process.execArgv, 'test/bench/engine-run.ts', entrant];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  },
};
