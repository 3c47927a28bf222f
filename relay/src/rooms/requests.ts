import {
  type Bytes,
  type ClientFrame,
  type ClientFrameOf,
  encode,
  MAX_BLOB_BYTES,
  MAX_QUESTION_BYTES,
  openOrder,
  type RefusalReason,
  type RelayFrame,
  refusalStatus,
  relayFrame,
} from '@crabrix/protocol';
import type { Claim } from '../stores/transaction.ts';
import { replaceSnapshot, requestEarned, requestSnapshot } from './compaction.ts';
import type { RelayContext } from './context.ts';
import type { Feed } from './feed.ts';
import { keepDoor } from './orders.ts';
import { busyUntil } from './rate.ts';

/** One viewer may ask five questions at once and five a minute; a room thirty at once and sixty a minute. */
const SEAT_QUESTIONS = { burst: 5, everyMs: 12_000 };
const ROOM_QUESTIONS = { burst: 30, everyMs: 1000 };

/** A reason means that the conversation must end. */
type Ending = Promise<RefusalReason | undefined>;

export function refusal(reason: RefusalReason, head = 0): RelayFrame {
  return { type: 'refusal', status: refusalStatus(reason), reason, head };
}

export interface Seat {
  claim: Claim;
  header: Bytes;
  expiresAt: number;
  feed: Feed;
}

/** Answers what a client asks for once it has a seat. */
export class Requests {
  private unreadableReports = 0;
  private askedUntil = 0;

  constructor(
    private readonly relay: RelayContext,
    private readonly seat: Seat,
    private readonly say: (frame: RelayFrame) => void,
  ) {}

  async sync(from: { epoch: string; number: number }): Ending {
    const { claim, feed } = this.seat;
    feed.hold();
    const slice = await this.relay.store.read(claim.roomId, from.epoch, from.number, claim.mode);
    return typeof slice === 'string' ? slice : void feed.resume(slice);
  }

  serve(frame: ClientFrame): Ending {
    // Nearly every frame is an append, which is spared the promises of the two calls below.
    return frame.type === 'append' && this.seat.claim.mode === 'edit' ? this.append(frame) : this.serveAnyone(frame);
  }

  private async serveAnyone(frame: ClientFrame): Ending {
    const { store, limits } = this.relay;
    const { claim, feed } = this.seat;
    switch (frame.type) {
      case 'ping':
        await store.flush();
        return void this.say({ type: 'pong', head: feed.head });
      case 'presence':
        if (frame.packet.length > limits.maxPresenceBytes) return 'too-large';
        return void (await store.setPresence(claim, frame.packet));
      case 'catchUp':
        if (frame.unreadable) await replaceSnapshot(store, claim, this.unreadableReports++);
        return this.sync(frame);
      case 'get': {
        const packets = await store.getBlobs(claim.roomId, frame.ids);
        return typeof packets === 'string' ? packets : void this.say({ type: 'blobs', packets });
      }
      case 'lacks': {
        const ids = await store.lackedBlobs(claim.roomId, frame.ids);
        return typeof ids === 'string' ? ids : void this.say({ type: 'lacking', ids });
      }
      case 'order':
        return this.obey(frame.packet);
      case 'ask':
        return claim.mode === 'view' ? this.ask(frame.packet) : 'malformed';
      default:
        return claim.mode === 'edit' ? this.serveEditor(frame) : 'read-only';
    }
  }

  private async serveEditor(frame: ClientFrame): Ending {
    const { store, limits } = this.relay;
    const { claim } = this.seat;
    switch (frame.type) {
      case 'snapshot':
        return void (await store.compact(claim, frame.number, frame.packet));
      case 'put': {
        if (frame.blobs.some(({ packet }) => packet.length > MAX_BLOB_BYTES)) return 'too-large';
        // An empty packet is how `blobs` says that one is absent.
        if (frame.blobs.some(({ packet }) => packet.length === 0)) return 'malformed';
        const refused = await store.putBlobs(claim, frame.blobs);
        return refused && refused !== 'full' ? refused : void this.say({ type: 'stored', accepted: !refused });
      }
      case 'drop':
        return void (await store.dropBlobs(claim, frame.ids));
      case 'signal': {
        if (frame.packet.length > limits.maxSignalBytes) return 'too-large';
        const signal = encode(relayFrame, { type: 'signal', from: claim.seat, packet: frame.packet });
        return void (await store.direct(claim.roomId, frame.to, signal));
      }
      default:
        return 'malformed';
    }
  }

  /** The acknowledgement is not sent here: it comes through the feed, in its place among the entries. */
  private async append(frame: ClientFrameOf<'append'>): Ending {
    const { store, limits } = this.relay;
    const { claim } = this.seat;
    const result = await store.append(claim, frame);
    if (result.refused === 'conflict' || result.refused === 'full') {
      return void this.say(refusal(result.refused, result.head));
    }
    if (result.refused) return result.refused;
    const request = requestEarned(result, frame.packet.length, limits);
    return request && void (await requestSnapshot(store, claim, request));
  }

  private async obey(packet: Bytes): Ending {
    const { claim, header, expiresAt } = this.seat;
    const order = await openOrder(packet, header);
    if (order?.type !== 'door') return 'denied';
    return void (await keepDoor(this.relay, claim.roomId, expiresAt, { order, packet }));
  }

  private async ask(packet: Bytes): Ending {
    if (packet.length > MAX_QUESTION_BYTES) return 'too-large';
    const { store, clock } = this.relay;
    const { claim } = this.seat;
    const until = busyUntil(this.askedUntil, clock.now(), SEAT_QUESTIONS);
    const question = encode(relayFrame, { type: 'question', from: claim.seat, packet });
    const accepted =
      until !== undefined &&
      (await store.broadcast(claim, question, (last) => busyUntil(last, clock.now(), ROOM_QUESTIONS)));
    if (accepted) this.askedUntil = until;
    return void this.say({ type: 'asked', accepted });
  }
}
