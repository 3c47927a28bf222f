import { FAULTS, WORK } from './moves.ts';
import { Run, type RunOptions } from './run.ts';
import { useCrypto } from './stand-ins.ts';
import { judge } from './verdict.ts';

const MOVES = { ...WORK, ...FAULTS };
type Name = keyof typeof MOVES;

const USUAL_WORK: Name[] = [...(Object.keys(WORK) as Name[]), 'type', 'type', 'commit', 'commit'];

async function play(run: Run) {
  const { dice, time } = run.world;
  await run.found();
  WORK.editorJoins(run);
  await time.pass(dice.pick([0, 2000]));
  // Each seed has a few kinds of fault, so that those few meet each other often.
  const faults = (Object.keys(FAULTS) as Name[]).filter((name) => dice.chance(name === 'restart' ? 0.5 : 0.25));
  const faultChance = faults.length > 0 ? dice.pick([0.15, 0.4]) : 0;
  const pauses = dice.pick([
    [0, 1, 10, 50],
    [0, 5, 40, 300],
    [0, 0, 30, 200, 1000, 6000],
  ]);
  run.cutChance = dice.pick([0, 0, 0.01, 0.05]);
  for (let left = dice.between(8, 32); left > 0 && run.present().length > 0; left--) {
    const name = dice.pick(dice.chance(faultChance) ? faults : USUAL_WORK);
    const actor = dice.pick(run.present());
    run.note(`(${name} ${actor.machine.name})`);
    MOVES[name](run, actor);
    await time.pass(dice.pick(pauses));
  }
}

/** Plays one seed to its end. `violations` lists the promises that were broken. */
export async function simulate(seed: number, options: RunOptions = {}) {
  const run = new Run(seed, options);
  try {
    await play(run);
    await judge(run);
  } catch (error) {
    run.broken(`${(error as Error).stack}`);
  } finally {
    useCrypto('real');
  }
  // Lets Node report a rejection that nobody handled while it is still known which seed it was.
  await new Promise(setImmediate);
  return run;
}
