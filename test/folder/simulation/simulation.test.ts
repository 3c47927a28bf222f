import '../../simulation/entropy.ts';
import { expect, test } from 'vitest';
import { Replica } from '../../../packages/project/src/document/replica.fixture.ts';
import { Crash, Machine } from './machine.ts';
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

test('a save is known to be stale after a crash that came between a write and its record', async () => {
  const room = Replica.of({ 'lib.rs': 'one\ntwo\nthree\nfour\n' });
  let [writes, isFailing] = [0, false];
  const written = () => {
    isFailing = ++writes === 1;
  };
  const machine = new Machine('Ada', { room, now: () => 0, mishap: () => isFailing, meanwhile() {}, written });
  room.change([{ path: 'lib.rs', text: 'one\ntheirs\ntwo\nthree\nfour\n' }]);
  machine.catchUp();
  await expect(machine.synchronizer.pass()).rejects.toThrow(Crash);
  isFailing = false;
  machine.restart();
  await machine.synchronizer.pass();
  machine.change('lib.rs', 'one\ntwo\nthree\nfour\nmine\n');
  await machine.synchronizer.pass();
  expect(room.texts['lib.rs']).toBe('one\ntheirs\ntwo\nthree\nfour\nmine\n');
});
