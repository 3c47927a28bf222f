import { draftChanges } from '@crabrix/project';
import type { Link } from '@crabrix/protocol';
import type { CommitRequest, JoinOptions, Room } from '@crabrix/room';
import { expect } from 'vitest';
import type { Direction } from './wire.ts';
import { type FrameType, frameOf, linksOf, type Machine, World, type WorldOptions } from './world.ts';

/** A participant in a scripted scenario, who works in `main.rs`. */
export class Player {
  /** Every frame that reached either end of this player's sockets. */
  readonly frames: { at: number; direction: Direction; type: FrameType | undefined }[] = [];
  room!: Room;

  constructor(
    world: World,
    readonly machine: Machine,
  ) {
    machine.tap = (frame, direction) => {
      this.frames.push({ at: world.time.now, direction, type: frameOf(frame, direction)?.type });
      return [frame];
    };
  }

  /** The acknowledged text. */
  get text() {
    return this.room.view().files.find(({ path }) => path === 'main.rs')?.text;
  }

  get liveText() {
    return this.room.live.project.view().files.find(({ path }) => path === 'main.rs')?.text;
  }

  /** When frames of a type arrived. */
  times(type: FrameType) {
    return this.frames.filter((frame) => frame.type === type).map(({ at }) => at);
  }

  /** Types at the end. */
  type(text: string, deleteCount = 0) {
    const file = this.room.live.project.view().files.find(({ path }) => path === 'main.rs')!;
    this.room.live.type(file.id, file.text.length - deleteCount, deleteCount, text);
  }

  /** Puts text before the bar. */
  commit(text: string, request: Partial<CommitRequest> = {}) {
    const changes = [{ path: 'main.rs', edits: [{ oldText: '|', newText: `${text}|` }] }];
    const { room } = this;
    return room.commit({
      merge: false,
      draft: (view) => draftChanges(view, { changes }, { limits: room.limits }),
      ...request,
    });
  }

  unplug() {
    this.machine.unplugged = true;
    this.machine.wire.cut();
  }

  /** Gives up the silent socket too, so that the next attempt comes soon. */
  plugIn() {
    this.machine.unplugged = false;
    this.machine.wire.cut();
  }
}

/** A world with a room that Ada has created. */
export async function startScene(options: WorldOptions = {}) {
  const world = new World(options);
  const { time } = world;
  const ada = new Player(world, world.machine('Ada'));
  ada.room = (await time.finish(ada.machine.create())).room;
  const links = linksOf(ada.room);

  async function join(name: string, link: Link = links.edit, arrival: Partial<JoinOptions> = {}) {
    const player = new Player(world, world.machine(name));
    player.room = await time.finish(player.machine.join(link, arrival));
    await time.pass(200);
    return player;
  }

  /** Waits until these players are saved and have `text` in both their documents. */
  async function agreeOn(text: string, ...players: Player[]) {
    const state = () => players.map((player) => [player.room.saveState, player.text, player.liveText]);
    const wanted = players.map(() => ['saved', text, text]);
    await time.until(() => `${state()}` === `${wanted}`);
    expect(state()).toEqual(wanted);
  }

  /** The error with which a call ends. */
  function failure(call: Promise<unknown>) {
    return time.finish(
      call.then(
        () => expect.unreachable('The call succeeded.'),
        (error) => error,
      ),
    );
  }

  await time.pass(200);
  return { world, time, ada, links, join, agreeOn, failure };
}

export function causeOf({ room: { connectionState } }: Player) {
  return 'cause' in connectionState ? `${connectionState.name} ${connectionState.cause.code}` : connectionState.name;
}
