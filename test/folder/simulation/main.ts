import '../../simulation/entropy.ts';
import { parseArgs } from 'node:util';
import { simulate } from './simulate.ts';

const MAX_FAILURES = 20;
const options = { from: { type: 'string', default: '1' }, trace: { type: 'boolean' } } as const;
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const [count, from] = [Number(positionals[0] ?? 10_000), Number(values.from)];

let [seed, failures] = [from, 0];
for (; seed < from + count && failures < MAX_FAILURES; seed++) {
  const [violation] = await simulate(seed, { trace: values.trace ? console.log : undefined }).catch((error) => [
    error.stack,
  ]);
  if (!violation) continue;
  console.log(`Seed ${seed} failed: ${violation}\n  npm run simulate:folders -- 1 --from ${seed} --trace`);
  failures++;
}
console.log(`Seeds ${from} to ${seed - 1}: ${failures} failures.`);
process.exitCode = failures > 0 || seed === from ? 1 : 0;
