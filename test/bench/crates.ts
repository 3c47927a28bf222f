import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createWasmEngine } from '@crabrix/engine/node';
import { loadBundle } from '../../packages/engine/src/toolchain/cache.ts';
import { provideCrates } from '../crates/mirror.ts';
import { perform } from '../engine/jobs.ts';

// Times a program that uses rand on a device that has the downloads and has compiled nothing.
// npm run bench:crates -- [VERSION]

const cache = resolve(import.meta.dirname, '../../.cache');
await Promise.all([loadBundle({ home: cache }), provideCrates(cache)]);
const downloads = readdirSync(join(cache, 'toolchain')).filter((name) => name.endsWith('.bin'));
const source = readFileSync(resolve(import.meta.dirname, '../engine/cases/dice/src/main.rs'), 'utf8');

// One version to a process, since a second would find the compiler already translated.
const [version = '0.8'] = process.argv.slice(2);
const home = mkdtempSync(join(tmpdir(), 'crabrix-bench-'));
mkdirSync(join(home, 'toolchain'));
for (const name of downloads) symlinkSync(join(cache, 'toolchain', name), join(home, 'toolchain', name));
const manifest = `[package]\nname = "dice"\nedition = "2024"\n[dependencies]\nrand = "${version}"`;
for (const runs of [['first run', 'second run'], ['in a new engine']]) {
  const engine = createWasmEngine({ home });
  await engine.prepare();
  for (const title of runs) {
    const start = performance.now();
    const job = await perform(engine, { 'Cargo.toml': manifest, 'src/main.rs': source }, { stdin: '6\n' });
    if (job.outcome !== 'ok') throw new Error(`The run ended as ${job.outcome}. ${job.message ?? ''}`);
    console.log(`rand ${version}, ${title}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
  }
  engine.close();
}
rmSync(home, { recursive: true });
