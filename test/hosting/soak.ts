// Keeps many short-lived rooms busy on one relay, and fails unless its memory stays flat and then returns.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as pause } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Dice } from '../simulation/dice.ts';
import { noise, RawClient, type RawRoom, rawRoom } from './raw.ts';

const { values } = parseArgs({
  options: {
    minutes: { type: 'string', default: '10' },
    rooms: { type: 'string', default: '1000' },
    store: { type: 'string' },
  },
});
const [minutes, rooms] = [Number(values.minutes), Number(values.rooms)];
if (!(minutes >= 4 && rooms >= 1)) throw new Error('A soak needs at least 4 minutes and 1 room.');

const MIB = 2 ** 20;
const SAMPLE_MS = 30_000;
/** The shortest and longest life of a room. Memory has no reason to grow after the longest. */
const LIFETIME_MS = [30_000, 90_000] as const;
const dice = new Dice(1);
const between = (low: number, high: number) => dice.between(low, high);

const relay = fork(new URL('./soak-relay.mjs', import.meta.url), values.store ? [values.store] : [], {
  execArgv: ['--expose-gc'],
});
const [url] = (await once(relay, 'message')) as [string];
const startedAt = Date.now();
const endAt = startedAt + minutes * 60_000;
const done = { rooms: 0, joins: 0, updates: 0, snapshots: 0, faults: 0 };

function check(room: RawRoom, outcome: string, wanted: string) {
  if (outcome === wanted || Date.now() > room.expiresAt - 1000) return;
  done.faults++;
  console.error(`Wanted ${wanted}, got ${outcome}.`);
}

/** Someone comes, stays a while, and leaves properly or just vanishes. */
async function visit(room: RawRoom, from: string) {
  const visitor = new RawClient(url, { from });
  const outcome = await visitor.join(room, room.view);
  if (outcome !== 'sync') return outcome;
  done.joins++;
  visitor.onFrame = () => {};
  visitor.send({ type: 'presence', packet: noise(200) });
  const go = () => (dice.chance(0.5) ? visitor.send({ type: 'leave' }) : visitor.socket.terminate());
  setTimeout(go, between(2000, 15_000));
  return outcome;
}

async function liveOneRoom(from: string) {
  const room = rawRoom(between(...LIFETIME_MS));
  const editor = new RawClient(url, { from });
  check(room, await editor.create(room, between(1000, 40_000)), 'sync');
  done.rooms++;
  const isEndedEarly = dice.chance(0.2);
  const visits: Promise<void>[] = [];
  for (let number = 1; Date.now() < Math.min(endAt, room.expiresAt - (isEndedEarly ? 10_000 : 0)); number++) {
    if (number % 8 === 1) visits.push(visit(room, from).then((outcome) => check(room, outcome, 'sync')));
    check(room, await editor.append(between(150, 600)), 'ack');
    done.updates++;
    if (number % 20 === 0) {
      editor.send({ type: 'snapshot', number, packet: noise(between(1000, 40_000)) });
      done.snapshots++;
    }
    await pause(between(500, 2500));
  }
  await Promise.all(visits);
  if (isEndedEarly) editor.send(room.end());
  await editor.closed;
}

async function sample() {
  relay.send('sample');
  const [{ rss, retained, rooms }] = await once(relay, 'message');
  const row = { seconds: (Date.now() - startedAt) / 1000, rooms, retained: retained / MIB, rss: rss / MIB };
  console.log(
    Object.values(row)
      .map((value) => value.toFixed(1).padStart(12))
      .join(''),
  );
  return row;
}

console.log(['seconds', 'rooms', 'held MiB', 'RSS MiB'].map((name) => name.padStart(12)).join(''));
const idle = await sample();
const load = Array.from({ length: rooms }, async (_, index) => {
  await pause((index / rooms) * LIFETIME_MS[0]);
  while (Date.now() < endAt) await liveOneRoom(`10.0.${index >> 8}.${index & 255}`);
});
const samples = [];
for (let at = startedAt + SAMPLE_MS; at <= endAt; at += SAMPLE_MS) {
  await pause(at - Date.now());
  samples.push(await sample());
}
await Promise.all(load);
// Ended rooms leave tombstones until their expiry.
await pause(endAt + LIFETIME_MS[1] + 3000 - Date.now());
const after = await sample();
relay.disconnect();

const steady = samples.filter(({ seconds }) => seconds > LIFETIME_MS[1] / 1000 + 15);
const third = Math.ceil(steady.length / 3);
const growth = (key: 'retained' | 'rss') => {
  const sum = (rows: typeof steady) => rows.reduce((total, row) => total + row[key], 0);
  return sum(steady.slice(-third)) / sum(steady.slice(0, third)) - 1;
};
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;
const left = after.retained - idle.retained;
const checks: [boolean, string][] = [
  [done.faults === 0, JSON.stringify(done)],
  [growth('retained') < 0.05, `held memory, last third against first: ${percent(growth('retained'))}`],
  [growth('rss') < 0.15, `RSS, last third against first: ${percent(growth('rss'))}`],
  [
    after.rooms === 0 && left < 4,
    `after expiry: ${after.rooms} rooms, ${left.toFixed(1)} MiB more held than at the start`,
  ],
];
for (const [passed, text] of checks) console.log(`${passed ? 'ok  ' : 'FAIL'} ${text}`);
process.exitCode = checks.every(([passed]) => passed) ? 0 : 1;
