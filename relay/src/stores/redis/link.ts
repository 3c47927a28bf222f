import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import type { Bytes, Cancel, Clock } from '@crabrix/protocol';
import { Redis, type RedisOptions } from 'ioredis';
import type { RoomEvent } from '../transaction.ts';
import { eventOf } from './events.ts';
import type { ScriptName } from './scripts.ts';

export type Argument = string | number | Bytes;
type Listener = (event: RoomEvent) => void;
type Scripted = Record<string, (...values: (string | number | Buffer)[]) => Promise<unknown>>;

export interface LinkOptions {
  url: string;
  prefix: string;
  scripts: Record<string, string>;
  clock: Clock;
  beatMs: number;
  /** How long the server may take to answer before the connection counts as dead. */
  answerMs: number;
}

/** The client library must neither reconnect nor resend: either would hide that something was missed. */
const ONE_CONNECTION: RedisOptions = {
  lazyConnect: true,
  retryStrategy: null,
  enableOfflineQueue: false,
  autoResendUnfulfilledCommands: false,
  enableReadyCheck: false,
  disableClientInfo: true,
  disconnectTimeout: 0,
  protocol: 2,
};

/** One unbroken contact with the server: a connection for scripts, one for events, and a lease on seats. */
export class Link {
  readonly name = randomUUID();
  /** Resolves, with the cause, once the link is broken. It is never mended. */
  readonly broken: Promise<unknown>;
  private readonly commands: Redis;
  private readonly events: Redis;
  private readonly watchers = new Map<string, Set<Listener>>();
  private beats: NodeJS.Timeout | undefined;
  private settle: ((cause: unknown) => void) | undefined;

  constructor(private readonly options: LinkOptions) {
    const { url, answerMs, scripts } = options;
    this.broken = new Promise((resolve) => {
      this.settle = resolve;
    });
    const { protocol, hostname } = new URL(url);
    // Hosted servers pick their certificate by the name, which the client library does not send by itself.
    const tls =
      protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, '')) ? { servername: hostname } : undefined;
    const connection = (): Redis =>
      new Redis(url, { ...ONE_CONNECTION, tls, connectTimeout: answerMs, socketTimeout: answerMs })
        .on('error', this.break)
        .on('end', this.break);
    this.commands = connection();
    this.events = connection().on('messageBuffer', (channel: Buffer, message: Buffer) => {
      const event = eventOf(message);
      for (const listener of this.watchers.get(channel.toString()) ?? []) listener(event);
    });
    for (const [name, lua] of Object.entries(scripts)) {
      this.commands.defineCommand(`crabrix_${name}`, { lua, numberOfKeys: 0 });
    }
  }

  /** Takes over from the link named `previous`, whose seats nobody holds any more. Rejects with the first cause. */
  async open(previous = ''): Promise<void> {
    try {
      await Promise.all([this.commands.connect(), this.events.connect()]);
      await this.run('beat', previous);
      if (!this.settle) throw new Error('The link broke.');
    } catch (error) {
      this.break(error);
      throw await this.broken;
    }
    this.beats = setInterval(
      () => Promise.all([this.run('beat'), this.events.ping()]).catch(this.break),
      this.options.beatMs,
    );
  }

  /** Text in the reply comes as buffers. */
  run<Reply>(script: ScriptName, ...values: Argument[]): Promise<Reply> {
    const given = values.map((value) =>
      typeof value === 'object' ? Buffer.from(value.buffer, value.byteOffset, value.length) : value,
    );
    const commands = this.commands as unknown as Scripted;
    return commands[`crabrix_${script}Buffer`]?.(this.options.clock.now(), this.name, ...given) as Promise<Reply>;
  }

  async watch(roomId: string, listener: Listener): Promise<Cancel> {
    const channel = `${this.options.prefix}room:${roomId}`;
    const listeners = this.watchers.get(channel) ?? new Set();
    let subscribed = false;
    const hear: Listener = (event) => subscribed && listener(event);
    this.watchers.set(channel, listeners.add(hear));
    const cancel = (): void => {
      if (!listeners.delete(hear) || listeners.size > 0) return;
      this.watchers.delete(channel);
      this.events.unsubscribe(channel).catch(this.break);
    };
    // Even when the channel is open already: the answer comes behind every earlier event, which is not for this listener.
    await this.events.subscribe(channel).catch(this.break);
    if (!this.settle) throw new Error('The link broke.');
    subscribed = true;
    return cancel;
  }

  /** The answer comes behind every event that was published before the server saw the ping. */
  async flush(): Promise<void> {
    await this.events.ping();
  }

  readonly break = (cause?: unknown): void => {
    if (!this.settle) return;
    this.settle(cause);
    this.settle = undefined;
    clearInterval(this.beats);
    this.commands.disconnect();
    this.events.disconnect();
    const listeners = [...this.watchers.values()].flatMap((each) => [...each]);
    for (const listener of listeners) listener({ kind: 'closed', reason: 'store' });
  };
}
