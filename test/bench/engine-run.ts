// One wasm engine in a process of its own. Prints its figures as JSON.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { createWasmEngine } from '@crabrix/engine/node';
import { fetchToolchain } from '@crabrix/engine/toolchain';
import { sourceFile } from '@crabrix/runtime';
import { median, timed } from './figures.ts';
import { withProcesses } from './processes.ts';

const PEERS = resolve('test/bench/peers/node_modules/@live-codes');
const HELLO = { source: 'fn main() { println!("hello"); }', stdout: 'hello\n' };
const STEPS = 200_000;
const LOOP = {
  source: `fn main() {
    let mut sum: u64 = 0;
    for i in 0..${STEPS}u64 {
        sum = (sum * 31 + i) % 1_000_003;
    }
    println!("{sum}");
}`,
  stdout: `${[...Array(STEPS).keys()].reduce((sum, step) => (sum * 31 + step) % 1_000_003, 0)}\n`,
};

interface Runner {
  run(source: string): Promise<string>;
  downloadBytes: number;
}

async function crabrix(): Promise<Runner> {
  await fetchToolchain();
  const downloadBytes = await withProcesses('Crabrix', 0, async (relay) => {
    for (;;) {
      const status = await (await fetch(`${relay}/toolchain/status`, { headers: { 'accept-encoding': 'br' } })).json();
      if (status.state === 'failed') throw new Error(status.message);
      if (status.state === 'ready') return status.transferBytes;
    }
  });
  const engine = createWasmEngine();
  return {
    downloadBytes,
    async run(source) {
      let stdout = '';
      const job = {
        files: [sourceFile('main.rs', source)],
        entryFile: 'main.rs',
        edition: '2021',
        operation: 'run',
      } as const;
      await engine.start(job, (event) => (stdout += event.kind === 'stdout' ? event.text : '')).result;
      return stdout;
    },
  };
}

async function rustWasm(): Promise<Runner> {
  const load = (file: string) => import(pathToFileURL(`${PEERS}/rust-wasm/src/${file}`).href);
  const [{ MiriRuntime }, { DEFAULT_TOOLCHAIN, artifactPaths }] = [await load('miri.js'), await load('toolchain.js')];
  const gzipped: Buffer[] = artifactPaths(DEFAULT_TOOLCHAIN).map((path: string) =>
    readFileSync(`${PEERS}/wasm-rustc/${path}.gz`),
  );
  const [miriBytes, ...libraries] = gzipped.map((bytes) => gunzipSync(bytes));
  const sysroot = new Map(libraries.map((bytes, index) => [DEFAULT_TOOLCHAIN.syslibs[index], bytes]));
  const runtime = await MiriRuntime.create({ miriBytes, sysroot });
  return {
    downloadBytes: gzipped.reduce((sum, { length }) => sum + length, 0),
    run: async (source) => (await runtime.run(source)).stdout,
  };
}

const { run, downloadBytes } = await (process.argv[2] === 'Crabrix' ? crabrix : rustWasm)();

async function warmTime({ source, stdout }: typeof HELLO, warmUps: number, runs: number): Promise<number> {
  const times: number[] = [];
  while (times.length < warmUps + runs) {
    times.push(
      await timed(async () => {
        if ((await run(source)) !== stdout) throw new Error('A program printed the wrong output.');
      }),
    );
  }
  return median(times.slice(warmUps));
}

console.log(
  JSON.stringify({
    'Hello world when warm, ms': await warmTime(HELLO, 5, 9),
    'A compute loop of 200,000 steps, ms': await warmTime(LOOP, 1, 3),
    'Download, MB': downloadBytes / 1e6,
  }),
);
