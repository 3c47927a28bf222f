import { setTimeout as pause } from 'node:timers/promises';
import { type Bytes, type Cancel, type Clock, type Condition, CrabrixError, type Mode } from '@crabrix/protocol';
import type { RelayLimits } from '../../limits.ts';
import { codeOf, type Monitor } from '../../monitor.ts';
import type { AppendResult, Claim, Lapsed, LogSlice, NewRoom, Peer, RoomEvent, RoomStore } from '../store.ts';
import { type Argument, Link, type LinkOptions } from './link.ts';
import { type ScriptName, scriptsFor } from './scripts.ts';

/** A lease outlasts the wait for an answer, so that a relay gives up its clients before others free their seats. */
const TIMING = { beatMs: 1000, answerMs: 5000, leaseMs: 10_000 };
const RETRY_MS = 250;

type Text = Buffer<ArrayBuffer>;

/** The address is never repeated whole, since it may hold a password. */
function parse(url: string): { host: string; database: number } {
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.host && /^rediss?:$/.test(parsed.protocol) && /^\/?\d*$/.test(parsed.pathname) && !parsed.search) {
    return { host: parsed.host, database: Number(parsed.pathname.slice(1)) };
  }
  throw new CrabrixError('INVALID_ARGUMENT', "The store's address is not a redis:// or rediss:// URL.", {
    action: 'Use the form redis://[user:password@]host[:port][/database].',
  });
}

/** Rooms in Valkey or Redis, shared by any number of relays. */
export class RedisStore implements RoomStore {
  private link: Link;
  /** The link that is being opened in place of a broken one. */
  private attempt: Link | undefined;
  private readonly closing = new AbortController();

  private constructor(
    private readonly options: LinkOptions,
    private readonly monitor: Monitor,
  ) {
    this.link = new Link(options);
  }

  static async open(
    url: string,
    limits: RelayLimits,
    clock: Clock,
    monitor: Monitor,
    { leaseMs, ...timing } = TIMING,
  ): Promise<RedisStore> {
    const { host, database } = parse(url);
    // A server's databases share their channels.
    const prefix = `crabrix:${database}:`;
    const store = new RedisStore(
      { url, prefix, clock, ...timing, scripts: scriptsFor(limits, prefix, leaseMs) },
      monitor,
    );
    await store.link.open().catch((cause) => {
      throw new CrabrixError(
        'RELAY_UNAVAILABLE',
        `The store at ${host} cannot be used (${codeOf(cause ?? {}) ?? 'cut'}).`,
        {
          action: 'Check that Valkey or Redis 7 runs there as a primary, not as a cluster, and check the password.',
        },
      );
    });
    void store.stayLinked();
    return store;
  }

  async create(room: NewRoom): Promise<'budget' | 'capacity' | undefined> {
    const { roomId, header, expiresAt, epoch, snapshot, payer = '' } = room;
    const refused = await this.run<Text | null>('create', roomId, header, expiresAt, epoch, snapshot, payer);
    return refused?.toString() as 'budget' | 'capacity' | undefined;
  }

  async header(roomId: string): Promise<Bytes | 'unknown' | 'ended'> {
    const reply = await this.run<[Text] | Text>('header', roomId);
    return Array.isArray(reply) ? reply[0] : (reply.toString() as 'unknown' | 'ended');
  }

  async end(roomId: string): Promise<void> {
    await this.run('end', roomId);
  }

  async claim({ roomId, seat, connection, mode }: Claim): Promise<Peer[] | Lapsed | 'seats'> {
    const reply = await this.run<[Text, Text, Text][] | Text>('claim', roomId, seat, connection, mode);
    if (!Array.isArray(reply)) return reply.toString() as Lapsed | 'seats';
    return reply.map(([id, kind, presence]) => ({ seat: id.toString(), mode: kind.toString() as Mode, presence }));
  }

  async release({ roomId, seat, connection }: Claim, deliberate: boolean): Promise<void> {
    await this.run('release', roomId, seat, connection, Number(deliberate));
  }

  async setPresence({ roomId, seat, connection, mode }: Claim, presence: Bytes): Promise<void> {
    await this.run('setPresence', roomId, seat, connection, mode, presence);
  }

  async editors(roomId: string): Promise<{ seats: string[]; snapshotBy: string | undefined }> {
    const [seats, snapshotBy] = await this.run<[Text[], Text | null]>('editors', roomId);
    return { seats: seats.map(String), snapshotBy: snapshotBy?.toString() };
  }

  async read(roomId: string, epoch: string, number: number, mode: Mode = 'view'): Promise<LogSlice | Lapsed> {
    const reply = await this.run<[Text, number, Text, Text[]] | Text>('read', roomId, epoch, number, mode);
    if (!Array.isArray(reply)) return reply.toString() as Lapsed;
    return { epoch: reply[0].toString(), base: reply[1], snapshot: reply[2], packets: reply[3] };
  }

  async append(
    { roomId, seat, connection }: Claim,
    condition: Condition,
    since: number,
    packet: Bytes,
  ): Promise<AppendResult> {
    type Reply = [refused: Text, head: number] | [null, updates: number, updateBytes: number, snapshotBytes: number];
    const reply = await this.run<Reply>('append', roomId, seat, connection, condition, since, packet);
    if (reply[0]) return { refused: reply[0].toString() as Lapsed | 'conflict' | 'full', head: reply[1] };
    return { updates: reply[1], updateBytes: reply[2], snapshotBytes: reply[3] };
  }

  async compact({ roomId, seat, connection }: Claim, number: number, snapshot: Bytes): Promise<void> {
    await this.run('compact', roomId, seat, connection, number, snapshot);
  }

  async direct(roomId: string, to: string, frame: Bytes): Promise<void> {
    await this.run('direct', roomId, to, frame);
  }

  watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel> {
    return this.link.watch(roomId, listener);
  }

  async usage(): Promise<{ rooms: number; bytes: number }> {
    const [rooms, bytes] = await this.run<[number, number]>('usage');
    return { rooms, bytes };
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.attempt?.break();
    // If the store is away, the lease runs out instead.
    await this.link.run('leave').catch(() => {});
    this.link.break();
  }

  private run<Reply>(script: ScriptName, ...values: Argument[]): Promise<Reply> {
    return this.link.run<Reply>(script, ...values).catch((error: Error) => {
      if (error.name === 'ReplyError') this.monitor.failed('store', error);
      throw error;
    });
  }

  private async stayLinked(): Promise<void> {
    const { signal } = this.closing;
    for (let cause = await this.link.broken; !signal.aborted; cause = await this.link.broken) {
      this.monitor.storeChanged(false, cause);
      this.attempt = new Link(this.options);
      try {
        await this.attempt.open(this.link.name);
        this.link = this.attempt;
        this.monitor.storeChanged(true);
      } catch {
        await pause(RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }
}
