import type { Cancel } from '@crabrix/protocol';
import { Emitter, type Room } from '@crabrix/room';
import type { Ending } from '../jobs/ending.ts';
import { OPERATIONS, type Operation } from '../jobs/engine.ts';
import { GRANT_MS, MAX_CANCELLED, MAX_UNAPPROVED, REQUEST_MS } from '../limits.ts';
import { newId, OWN, type Peer } from '../rpc/identity.ts';
import type { Access } from '../rpc/messages.ts';
import { watchPeer } from '../rpc/peer-watch.ts';
import { Refused } from '../rpc/refusal.ts';

const REMEMBERED_ENDINGS = 64;

/** It never changes: asking for more makes a new request, so a person approves exactly what was shown. */
export interface GrantRequest {
  readonly id: string;
  readonly controller: Peer;
  /** The controller's own word, safe on one line. */
  readonly name: string;
  readonly operations: Operation[];
  /** On the relay's clock, `room.now()`. */
  readonly expiresAt: number;
}

export type Grant = GrantRequest;

type Denial = NonNullable<Access['denial']>;

interface Held {
  paper: GrantRequest;
  /** On this device's clock, which the relay cannot move. */
  until: number;
  cancel: Cancel;
}

export interface GrantEvents {
  change: undefined;
  request: GrantRequest;
  granted: Grant;
  ended: { grant: Grant; ending: Ending };
}

/** Who may run what on one host, and who is asking to. */
export class Grants extends Emitter<GrantEvents> {
  /** Both by the controller's fingerprint. */
  private readonly asked = new Map<string, Held>();
  private readonly given = new Map<string, Held>();
  private readonly trusted = new Set<string>();
  private readonly endings = new Map<string, Ending>();
  private readonly denials = new Map<string, Denial>();
  private unapproved: { callId: string; id: string; fingerprint: string; at: number; cancelledBy?: string }[] = [];

  constructor(
    private readonly room: Room,
    private readonly hasJob: (fingerprint: string) => boolean,
  ) {
    super();
  }

  /** Oldest first. */
  get requests(): GrantRequest[] {
    return [...this.asked.values()].map(({ paper }) => paper);
  }

  get live(): Grant[] {
    return [...this.given.values()].map(({ paper }) => paper);
  }

  /** The fingerprints that have a grant, or approval in advance. */
  get holders(): string[] {
    return [...new Set([...this.given.keys(), ...this.trusted])];
  }

  /** Approves this identity's requests in advance, until its grant is revoked or its job stopped. */
  trust(fingerprint: string): void {
    this.trusted.add(fingerprint);
  }

  /** False when the request has lapsed or was replaced. */
  approve(requestId: string): boolean {
    this.expire();
    const request = this.requests.find(({ id }) => id === requestId);
    if (!request) return false;
    this.drop(this.asked, request.controller.fingerprint);
    this.unapproved = this.unapproved.filter(({ id }) => id !== requestId);
    this.give(request);
    return true;
  }

  deny(requestId: string): void {
    const request = this.requests.find(({ id }) => id === requestId);
    if (request) this.withdraw(request.controller.fingerprint, 'declined');
  }

  /** The controller takes its request back. A repeated `callId` leaves a later request alone. */
  cancel(fingerprint: string, callId: string): void {
    if (this.unapproved.some(({ cancelledBy }) => cancelledBy === callId)) return;
    const counted = this.unapproved.find(({ id }) => id === this.asked.get(fingerprint)?.paper.id);
    if (counted) counted.cancelledBy = callId;
    this.withdraw(fingerprint, 'lapsed');
  }

  /** Ends a controller's grant and its job. */
  revoke(fingerprint: string, ending: Ending = 'revoked'): void {
    const grant = this.drop(this.given, fingerprint);
    if (ending === 'revoked' || ending === 'host-stopped') this.trusted.delete(fingerprint);
    if (!grant) return;
    remember(this.endings, fingerprint, ending);
    this.emit('ended', { grant, ending });
    this.emit('change', undefined);
  }

  endAll(ending: Ending): void {
    for (const fingerprint of [...this.asked.keys()]) this.withdraw(fingerprint, 'left');
    for (const fingerprint of [...this.given.keys()]) this.revoke(fingerprint, ending);
  }

  /** Shows the person a request, unless it is granted or showing already. A repeated `callId` shows nothing. */
  ask(controller: Peer, name: string, wanted: readonly Operation[], callId = newId()): void {
    const { fingerprint } = controller;
    this.expire();
    const held = [this.given, this.asked].map((papers) => papers.get(fingerprint)?.paper.operations ?? []);
    if (held.some((operations) => covers(operations, wanted))) return;
    const operations = OPERATIONS.filter((operation) => [...wanted, ...held.flat()].includes(operation));
    const request = { id: newId(), controller, name, operations };
    if (this.trusted.has(fingerprint)) this.give(request);
    else if (this.admit(callId, request.id, fingerprint)) {
      const paper = this.hold(this.asked, request, REQUEST_MS, () => this.withdraw(fingerprint, 'lapsed'));
      this.denials.delete(fingerprint);
      this.emit('request', paper);
      this.emit('change', undefined);
    }
  }

  accessOf(fingerprint: string): Access {
    this.expire();
    const grant = this.given.get(fingerprint)?.paper;
    return {
      grant: grant ? { id: grant.id, operations: grant.operations, expiresAt: grant.expiresAt } : null,
      pending: this.asked.has(fingerprint),
      denial: this.denials.get(fingerprint),
    };
  }

  /** The grant under which a controller may start this operation. Throws when there is none. */
  require(fingerprint: string, operation: Operation): Grant {
    this.expire();
    const grant = this.given.get(fingerprint)?.paper;
    if (grant?.operations.includes(operation)) return grant;
    const [ending, pending] = [this.endings.get(fingerprint), this.asked.has(fingerprint)];
    throw new Refused({ reason: 'no-grant', operation, granted: grant?.operations, ending, pending });
  }

  /** Timers fire late in a hidden tab or after sleep, so every use looks at the clock. */
  expire(): void {
    const now = this.room.environment.clock.now();
    for (const [fingerprint, { until }] of this.asked) if (now >= until) this.withdraw(fingerprint, 'lapsed');
    for (const [fingerprint, { until }] of this.given) if (now >= until) this.end(fingerprint, 'expired');
  }

  /** A controller approved in advance would get a new grant anyway, so expiry does not stop its job. */
  private end(fingerprint: string, ending: Ending): void {
    const grant = this.given.get(fingerprint)?.paper;
    if (grant && ending === 'expired' && this.trusted.has(fingerprint) && this.hasJob(fingerprint)) this.give(grant);
    else this.revoke(fingerprint, ending);
  }

  private withdraw(fingerprint: string, denial: Denial): void {
    if (!this.drop(this.asked, fingerprint)) return;
    remember(this.denials, fingerprint, denial);
    this.emit('change', undefined);
  }

  /** New identities cost nothing, so the host as a whole has an allowance too. */
  private admit(callId: string, id: string, fingerprint: string): boolean {
    const at = this.room.environment.clock.now();
    this.unapproved = this.unapproved.filter((earlier) => at - earlier.at < REQUEST_MS);
    const theirs = this.unapproved.filter((earlier) => earlier.fingerprint === fingerprint);
    if (theirs.some((earlier) => earlier.callId === callId)) return false;
    const isOver = (cancelled: boolean, { perController, perHost }: typeof MAX_UNAPPROVED): boolean => {
      const count = (requests: typeof theirs): number =>
        requests.filter((each) => !!each.cancelledBy === cancelled).length;
      return count(theirs) >= perController || count(this.unapproved) >= perHost;
    };
    if (isOver(false, MAX_UNAPPROVED) || isOver(true, MAX_CANCELLED)) throw new Refused({ reason: 'pestering' });
    this.unapproved.push({ callId, id, fingerprint, at });
    return true;
  }

  private give(request: Omit<Grant, 'expiresAt'>): void {
    const { fingerprint } = request.controller;
    const grant = this.hold(this.given, request, GRANT_MS, (ending) => this.end(fingerprint, ending));
    this.endings.delete(fingerprint);
    this.emit('granted', grant);
    this.emit('change', undefined);
  }

  private hold(papers: Map<string, Held>, terms: Omit<Grant, 'expiresAt'>, ms: number, end: (why: Ending) => void) {
    const { room } = this;
    const { controller } = terms;
    const { clock } = room.environment;
    this.drop(papers, controller.fingerprint);
    const paper = { ...terms, expiresAt: Math.min(room.now() + ms, room.link.expiresAt) };
    const cancelTimer = clock.after(ms, () => end('expired'));
    const isOwn = controller === OWN;
    const unwatchPeer = isOwn ? undefined : watchPeer(room, controller, () => end('left'));
    const cancel = (): void => {
      cancelTimer();
      unwatchPeer?.();
    };
    papers.set(controller.fingerprint, { paper, until: clock.now() + ms, cancel });
    return paper;
  }

  private drop(papers: Map<string, Held>, fingerprint: string): GrantRequest | undefined {
    const held = papers.get(fingerprint);
    papers.delete(fingerprint);
    held?.cancel();
    return held?.paper;
  }
}

function remember<Value>(memory: Map<string, Value>, fingerprint: string, value: Value): void {
  memory.set(fingerprint, value);
  if (memory.size > REMEMBERED_ENDINGS) memory.delete(memory.keys().next().value as string);
}

export function covers(granted: readonly Operation[] | undefined, wanted: readonly Operation[]): boolean {
  return wanted.every((operation) => granted?.includes(operation));
}
