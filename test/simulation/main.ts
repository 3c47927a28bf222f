import './entropy.ts';
import { parseArgs } from 'node:util';
import { simulate } from './simulate.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    from: { type: 'string', default: '1' },
    trace: { type: 'boolean' },
    'real-crypto': { type: 'boolean' },
  },
});
const [count, from] = [Number(positionals[0] ?? 1000), Number(values.from)];
if (![count, from].every((number) => Number.isSafeInteger(number) && number > 0)) {
  console.error('Usage: npm run simulate -- [SEEDS] [--from SEED] [--trace] [--real-crypto]');
  process.exit(1);
}

const MAX_FAILURES = 10;
const crypto = values['real-crypto'] ? 'real' : 'cheap';
let seed = from;
let failures = 0;

function fail(why: string) {
  const flags = `--from ${seed} --trace${crypto === 'real' ? ' --real-crypto' : ''}`;
  console.log(`Seed ${seed} failed: ${why}\n  npm run simulate -- 1 ${flags}`);
  failures++;
  process.exitCode = 1;
}

function report() {
  const { user, system } = process.cpuUsage();
  const each = (user + system) / 1000 / (seed - from);
  console.log(`Seeds ${from} to ${seed - 1}: ${failures} failures, ${each.toFixed(1)} ms of CPU a seed.`);
}

process.on('uncaughtException', (error) => fail(`${error.stack}`));
while (seed < from + count && failures < MAX_FAILURES) {
  const { violations } = await simulate(seed, { crypto, trace: values.trace ? console.log : undefined });
  if (violations[0]) fail(violations[0]);
  if ((++seed - from) % 1000 === 0 && seed < from + count) report();
}
report();
