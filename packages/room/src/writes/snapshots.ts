import { type Cancel, type ClientFrame, logCapacity } from '@crabrix/protocol';
import type { Membership } from '../connection/membership.ts';
import type { Replica } from '../log/replica.ts';

const REPEAT_MS = 1000;
/** Encoding the document blocks, and the change that earned the request still has someone waiting for it. */
const LULL_MS = 250;
const MAX_DELAY_MS = 1000;

/** Sends the snapshots that let the relay drop a room's updates. */
export class Snapshots {
  private last = { at: 0, number: -1 };
  private changedAt = Number.NEGATIVE_INFINITY;
  /** Set while a request waits for a lull. */
  private cancelWait: Cancel | undefined;
  /** One that is being sealed, and the connection that it is for. */
  private sealing: { connectionState: object; frame: Promise<ClientFrame | undefined> } | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly replica: Replica,
  ) {
    replica.on('entry', () => {
      this.changedAt = this.now();
    });
    membership.on('connectionState', () => this.stopWaiting());
  }

  /**
   * Answers the relay's request in the background. A joiner can trigger one, so the same snapshot is not made over and
   * over. One that fails is no loss, since the relay asks again as the log grows.
   */
  requested(isUrgent: boolean): void {
    const isRepeat = this.last.number === this.replica.log.number && this.now() - this.last.at < REPEAT_MS;
    if (isRepeat || this.underWay || (this.cancelWait && !isUrgent)) return;
    this.sendInLull(this.now() + (isUrgent ? 0 : MAX_DELAY_MS));
  }

  /** The snapshot that was asked for. A client sends it even as it leaves, or a room of short visits would never get one. */
  owed(): Promise<ClientFrame | undefined> | undefined {
    if (this.cancelWait) this.send().catch(() => {});
    return this.underWay;
  }

  async send(): Promise<void> {
    this.stopWaiting();
    const { connectionState, ticket, limits, connection } = this.membership;
    if (connectionState.name !== 'connected' || !ticket.keys.editor) return;
    const { epoch, number } = this.replica.log;
    this.last = { at: this.now(), number };
    const state = this.replica.log.snapshot();
    if (!state) return;
    const frame = ticket.packets.sealSnapshot(state, { epoch, number }).then(
      (packet) => (packet.length <= logCapacity(limits) ? { type: 'snapshot' as const, number, packet } : undefined),
      () => undefined,
    );
    this.sealing = { connectionState, frame };
    const snapshot = await frame;
    if (this.sealing?.frame === frame) this.sealing = undefined;
    if (snapshot && this.membership.connectionState === connectionState) connection.send(snapshot);
  }

  private get underWay(): Promise<ClientFrame | undefined> | undefined {
    return this.sealing?.connectionState === this.membership.connectionState ? this.sealing.frame : undefined;
  }

  private sendInLull(atTheLatest: number): void {
    const ms = Math.min(this.changedAt + LULL_MS, atTheLatest) - this.now();
    // A longer wait means that the clock was set back.
    if (ms <= 0 || ms > LULL_MS) this.send().catch(() => {});
    else this.cancelWait = this.membership.environment.clock.after(ms, () => this.sendInLull(atTheLatest));
  }

  private stopWaiting(): void {
    this.cancelWait?.();
    this.cancelWait = undefined;
  }

  private now(): number {
    return this.membership.environment.clock.now();
  }
}
