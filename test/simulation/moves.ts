import { type ClientFrame, clientFrame, decode, encode, NO_EPOCH, relayFrame } from '@crabrix/protocol';
import type { Actor } from './actor.ts';
import { discard, firstEdits, upload } from './blobs.ts';
import { RELAY_STEP_MS, type Run } from './run.ts';

/** Does one thing to the room. `actor` is any participant who is in it. */
type Move = (run: Run, actor: Actor) => void;

const asEditor =
  (move: (actor: Actor, run: Run) => void): Move =>
  (run) => {
    const editors = run.present('edit');
    if (editors.length > 0) move(run.world.dice.pick(editors), run);
  };

function arrive(run: Run, mode: 'edit' | 'view', seatSecret?: Uint8Array<ArrayBuffer>) {
  const seated = run.actors.filter((actor) => actor.mode === mode && actor.state !== 'out');
  if (seated.length < (mode === 'edit' ? run.world.limits.maxEditors : 2)) {
    void run.newActor(mode).join(run.links[mode], { seatSecret });
  }
}

/** Knows the room's ID and has no link, so it may hear a greeting and a refusal and nothing else. */
function intrude(run: Run) {
  const { dice } = run.world;
  const [token, seatSecret, packet] = [dice.bytes(16), dice.bytes(16), dice.bytes(100)];
  const join: ClientFrame = {
    type: 'join',
    roomId: run.links.edit.roomId,
    token,
    seatSecret,
    epoch: NO_EPOCH,
    number: 0,
  };
  const others: ClientFrame[] = [
    { type: 'append', condition: 'always', since: 0, reads: [], writes: [], packet },
    { type: 'catchUp', epoch: NO_EPOCH, number: 0, unreadable: false },
    { type: 'end', header: packet, credential: '', order: token },
  ];
  const socket = run.world.machine('stranger').environment.dial('', {
    message(data) {
      const { type } = decode(relayFrame, data)!;
      const isEnd = type === 'order' && run.ledger.ended;
      if (type !== 'greeting' && type !== 'refusal' && !isEnd) run.broken(`A stranger was sent a ${type} frame.`);
      if (type !== 'greeting') return;
      for (const frame of [dice.pick([join, join, ...others]), dice.pick(others)])
        socket.send(encode(clientFrame, frame));
    },
    closed() {},
  });
}

function restart(run: Run) {
  const { world } = run;
  const { dice } = world;
  if (!world.relay) return;
  for (const actor of run.actors) actor.witness();
  run.inStore.clear();
  run.ledger.forget();
  world.stopRelay(() => dice.chance(0.85));
  world.relayClock.skewMs = dice.between(-RELAY_STEP_MS, RELAY_STEP_MS) / 2;
  world.time.after(dice.pick([0, 0, 0, 50, 50, 1000, 1000, 20_000, dice.pick([125_000, 125_000, 600_000])]), () =>
    world.startRelay(),
  );
}

export const WORK = {
  type: asEditor((actor) => actor.type()),
  burst: asEditor((actor, { world }) => {
    for (let key = 0; key < 4; key++) world.time.after(key * 20, () => actor.state === 'in' && actor.type());
  }),
  commit: asEditor((actor) => actor.commit()),
  race(run) {
    for (const actor of run.present('edit')) run.world.dice.chance(0.6) ? actor.commit() : actor.type();
  },
  repeat(run) {
    for (const actor of run.present('edit')) actor.repeat();
  },
  upload: asEditor(upload),
  discard: asEditor(discard),
  firstEdits,
  read: (_run, actor) => actor.attempt(actor.room!.loadedView()),
  look: (_run, actor) => void actor.look(),
  editorJoins: (run) => arrive(run, 'edit'),
  viewerJoins: (run) => arrive(run, 'view'),
} satisfies Record<string, Move>;

export const FAULTS = {
  cut: ({ world: { dice } }, { machine }) => machine.wire.cut(dice.pick([0, 500]), dice.pick([0, 500, 30_000])),
  abandon: ({ world: { dice } }, { machine }) => machine.wire.abandon(dice.pick([10, 150, 1000])),
  /** A commit that is held up until after its author has reconnected. */
  lateCommit: asEditor((actor, { world }) => {
    const { wire } = actor.machine;
    wire.stall(['up']);
    actor.commit();
    world.time.after(20, () => wire.abandon(5000));
    actor.machine.intercept('sync', (frame) => {
      wire.lanes.up.resume();
      return [frame];
    });
  }),
  silence({ world: { dice, time } }, { machine: { wire } }) {
    wire.stall(dice.pick<('up' | 'down')[]>([['up'], ['down'], ['up', 'down']]));
    if (dice.chance(0.7)) time.after(dice.pick([300, 3000, 9000]), () => wire.resume());
  },
  slowReader({ world: { dice, time, limits } }, { machine: { wire } }) {
    wire.stall(['down']);
    wire.congestion = Math.max(limits.maxRoomBytes, limits.maxPresenceBytes) + 3900;
    time.after(dice.pick([300, 3000]), () => wire.resume());
  },
  unplug({ world: { dice, time } }, { machine }) {
    machine.unplugged = true;
    machine.wire.cut();
    time.after(dice.pick([2000, 2000, 25_000]), () => Object.assign(machine, { unplugged: false }));
  },
  /** Loses the next entry, as a faulty relay might. */
  gap: (_run, { machine }) => machine.intercept('entry', () => []),
  restart,
  leave: (run, actor) => void (run.present('edit').length > 1 && actor.leave()),
  duplicateTab: (run, actor) => arrive(run, actor.mode, actor.room!.seatSecret),
  reload(run, actor) {
    actor.machine.wire.cut(0, 20_000);
    actor.leave();
    arrive(run, actor.mode, actor.room!.seatSecret);
  },
  hideTab({ world }, { machine }) {
    machine.clock.throttleMs = world.dice.pick([0, 1000]);
  },
  clockJump(run, { machine }) {
    machine.clock.skewMs += run.world.dice.pick([-3_600_000, -5000, 5000, 3_600_000]);
  },
  intrude,
  end(run) {
    const [creator] = run.actors;
    if (creator?.state !== 'in' || run.world.dice.chance(0.8)) return;
    creator.calls++;
    const done = () => creator.calls--;
    creator.room!.rights.end().then(done, done);
  },
} satisfies Record<string, Move>;
