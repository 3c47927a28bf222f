import type { Actor, Fact } from './actor.ts';
import { checkBlobs } from './blobs.ts';
import type { Run } from './run.ts';
import { textOf } from './world.ts';

/** Longer than the longest outage, and than a dead socket keeps its seat after it. */
const SETTLE_MS = 720_000;

/** Why an actor is not yet where it should end up, if it is not. */
function lag(run: Run, actor: Actor) {
  if (actor.state === 'joining' || actor.calls > 0) return 'is still waiting for a call';
  if (actor.state === 'out') return undefined;
  const room = actor.room!;
  if (room.saveState === 'stuck' && run.mayOutgrow) return undefined;
  // A viewer waits for a lost room until it expires.
  if (run.ledger.text === undefined && run.present('edit').length === 0) return undefined;
  if (room.saveState !== 'saved') return `is ${room.saveState}`;
  if (actor.machine.wire.relay !== run.world.relay || !actor.machine.wire.relayOpen) return 'is on a dead socket';
  const views = actor.hasLive ? [room.view(), room.live.project.view()] : [room.view()];
  const differing = views.map(textOf).find((text) => text !== run.ledger.text);
  if (differing !== undefined) return `has ${differing} while the store has ${run.ledger.text}`;
  if (room.view().revision !== run.ledger.view?.revision) return 'has other files than the store';
  const others = run.present().filter((other) => other !== actor && other.room!.saveState === 'saved');
  const unseen = others.find((other) => room.presence.get(other.room!.presence.self.id)?.name !== other.machine.name);
  return unseen && `does not see ${unseen.machine.name}`;
}

async function settle(run: Run) {
  const { time } = run.world;
  const giveUpAt = time.now + SETTLE_MS;
  for (let ms = 100; run.actors.some((actor) => lag(run, actor)); ms *= 1.5) {
    if (time.now > giveUpAt) {
      for (const actor of run.actors) if (lag(run, actor)) run.broken(`${actor.machine.name} ${lag(run, actor)}.`);
      return;
    }
    await time.pass(ms);
  }
}

function checkKept(run: Run, text: string) {
  const survivors = run.present('edit').filter(({ isSaved }) => isSaved);
  const facts = new Set<Fact>([...run.inStore, ...survivors.flatMap(({ held, unsaved }) => [...held, ...unsaved])]);
  for (const fact of facts) {
    const mark = fact.slice(1);
    const kept = fact[0] === '+' ? text.includes(mark) || run.deleted.has(mark) : !text.includes(mark);
    if (!kept) run.broken(`The acknowledged edit ${fact} was lost: ${text}`);
  }
  const revisions = run.present().flatMap(({ room, isSaved }) => (isSaved ? [room!.view().revision] : []));
  if (new Set(revisions).size > 1) run.broken(`The revisions differ: ${revisions}`);
}

/** Lets the faults end, and checks the promise. */
export async function judge(run: Run) {
  const { world, ledger } = run;
  const { time } = world;
  run.note('the faults end');
  run.cutChance = 0;
  await time.pass(100);
  await settle(run);
  if (ledger.text !== undefined && !run.isExpiring()) {
    const newcomer = run.newActor('view');
    await time.finish(newcomer.join(run.links.view));
    await settle(run);
    if (!newcomer.room && !run.isExpiring()) run.broken('A newcomer could not join.');
    checkKept(run, ledger.text);
    if (newcomer.state === 'in') await checkBlobs(run, newcomer);
  }
  for (const { mark, outcome } of ledger.commits.values()) {
    if (outcome === 'refused' && ledger.stored.has(mark)) run.broken(`Commit ${mark} was refused, and landed.`);
  }

  const expires = run.links.edit.expiresAt - world.relayClock.now() < 60_000;
  if (expires) await time.until(() => run.present().length === 0, 70_000);
  if (expires && run.present().length > 0) run.broken('A participant stayed in an expired room.');
  for (const actor of run.present()) actor.leave();
  // Those who heard the room's end go on showing it to the relay until they leave.
  for (const { room } of run.actors) room?.leave();
  await time.pass(0);
  for (const { name, clock } of world.machines) {
    if (clock.pending.size > 0) run.broken(`${name} left, and still has ${clock.pending.size} timers.`);
  }
  await time.pass(2 * 3_600_000);
  if (world.relayClock.pending.size > 0) run.broken('The relay still has timers after the room expired.');
  const usage = await time.finish(world.relay!.store.usage());
  if (usage.rooms !== 0 || usage.bytes !== 0) run.broken(`The store still counts ${JSON.stringify(usage)}.`);
}
