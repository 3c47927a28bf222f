import '../../simulation/entropy.ts';
import { expect, test } from 'vitest';
import { simulate } from './simulate.ts';

test('folders and their room converge, and no line vanishes unseen', async () => {
  // The last few have each found a fault.
  for (const seed of [...Array(150).keys(), 1033, 1971, 5068, 5750, 6469, 7675, 7982])
    expect(await simulate(seed), `seed ${seed}`).toEqual([]);
});

test.for([
  ['blind-writes', /vanished/],
  ['no-history', /vanished/],
  ['no-rescan', /and the room/],
  ['no-gate', /unasked/],
] as const)('the simulation notices the fault %s', async ([fault, complaint]) => {
  let found = '';
  for (let seed = 1; seed <= 150 && !complaint.test(found); seed++) found = (await simulate(seed, { fault })).join();
  expect(found).toMatch(complaint);
});
