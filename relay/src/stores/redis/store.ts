import { setTimeout as pause } from 'node:timers/promises';
import { type Cancel, type Clock, CrabrixError, type Mode } from '@crabrix/protocol';
import type { RelayLimits } from '../../limits.ts';
import { codeOf, type Monitor } from '../../monitor.ts';
import { RoomStore, StoreError } from '../store.ts';
import type { Claim, Outcome, RoomEvent, Transaction } from '../transaction.ts';
import { messageOf } from './events.ts';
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
export class RedisStore extends RoomStore {
  private link: Link;
  /** The link that is being opened in place of a broken one. */
  private attempt: Link | undefined;
  private readonly closing = new AbortController();

  private constructor(
    limits: RelayLimits,
    private readonly options: LinkOptions,
    private readonly monitor: Monitor,
  ) {
    super(limits);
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
      limits,
      { url, prefix, clock, ...timing, scripts: scriptsFor(prefix, leaseMs) },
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

  protected async transact<Reason>(roomId: string, step: Transaction<Reason>): Promise<Outcome<Reason>> {
    const { set = {}, append, announce } = step;
    const given = Object.values(set);
    const json = JSON.stringify({
      ...step,
      set: Object.keys(set),
      append: append && { ...append, packet: given.push(append.packet) - 1 },
      announce: announce && given.push(messageOf(announce)) - 1,
    });
    type Reply = [
      failed: number,
      values: (Text | null)[],
      lengths: number[],
      names: Text[],
      seats: [Text, Text, Text][],
    ];
    const [failed, values, lengths, names, seats] = await this.run<Reply>('transact', roomId, json, ...given);
    return {
      failed: step.checks?.[failed]?.else,
      values: values.map((value) => value ?? undefined),
      lengths,
      names: names.map(String),
      seats: seats.map(([seat, mode, presence]) => ({ seat: String(seat), mode: String(mode) as Mode, presence })),
    };
  }

  async release({ roomId, seat, connection }: Claim, deliberate: boolean): Promise<void> {
    await this.run('release', roomId, seat, connection, Number(deliberate));
  }

  watch(roomId: string, listener: (event: RoomEvent) => void): Promise<Cancel> {
    return this.link.watch(roomId, listener).catch(this.unavailable);
  }

  flush(): Promise<void> {
    return this.link.flush().catch(this.unavailable);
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
    return this.link.run<Reply>(script, ...values).catch(this.unavailable);
  }

  /** A broken link has been logged already, with its cause. */
  private readonly unavailable = (cause: Error): never => {
    if (cause?.name === 'ReplyError') this.monitor.failed('store', cause);
    throw new StoreError(cause?.message, { cause });
  };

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
