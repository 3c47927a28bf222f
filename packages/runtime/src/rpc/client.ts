import { type Cancel, CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { Message, SignedChannel } from './channel.ts';
import { newId, type Peer } from './identity.ts';
import { ANSWERS, type Answer, type Call } from './messages.ts';
import { Refused } from './refusal.ts';

/** Repeats slow down, so that large answers do not pile up on a slow link. */
const REPEAT_MS = { first: 2000, most: 8000 };
const PATIENCE_MS = 15_000;

/** The call may or may not have arrived. */
export class NoAnswer extends CrabrixError {
  constructor(connected: boolean) {
    super(
      'RUNTIME_UNAVAILABLE',
      connected ? 'The host did not answer.' : 'This client is reconnecting, and has no answer from the host.',
      {
        action: 'Try again shortly, or list the runtime clients and choose another.',
      },
    );
  }
}

export interface CallOptions {
  signal: AbortSignal;
  patienceMs?: number;
}

/** A controller's calls to hosts, each repeated until it is answered. */
export class RpcClient {
  private readonly open = new Map<string, { host: Peer; hear(message: Message): void; send(): void }>();

  constructor(
    private readonly room: Room,
    private readonly channel: SignedChannel,
  ) {
    channel.on('message', ({ from, message }) => {
      const open = this.open.get(message.id);
      if (open?.host.key === from.key && !message.call) open.hear(message);
    });
    room.on('connectionState', ({ name }) => {
      if (name === 'connected') for (const { send } of this.open.values()) send();
    });
    room.presence.on('state', ({ participant, before }) => {
      if (before?.announced) return;
      for (const { host, send } of this.open.values()) if (host.seat === participant.id) send();
    });
  }

  async call<C extends Call>(host: Peer, call: C, options: CallOptions): Promise<Answer<C['type']>> {
    const { answer, refusal } = await this.exchange(host, call, options);
    if (refusal) throw new Refused(refusal);
    const checked = ANSWERS[call.type].safeParse(answer);
    if (checked.success) return checked.data as Answer<C['type']>;
    throw new CrabrixError('RUNTIME_UNAVAILABLE', "The host's answer could not be read.", {
      retryable: false,
      action: 'Use the same version of Crabrix on both sides, or choose another host.',
    });
  }

  private exchange(host: Peer, call: Call, { signal, patienceMs = PATIENCE_MS }: CallOptions): Promise<Message> {
    signal.throwIfAborted();
    const id = newId();
    const { clock } = this.room.environment;
    const giveUpAt = clock.now() + patienceMs;
    let cancel: Cancel;
    let abort: () => void;
    return new Promise<Message>((resolve, reject) => {
      const send = (): void => void this.channel.send(host, { id, call }).catch(reject);
      const attempt = (ms: number): void => {
        send();
        cancel = clock.after(Math.min(ms, giveUpAt - clock.now()), () => {
          if (clock.now() < giveUpAt) attempt(Math.min(ms * 2, REPEAT_MS.most));
          else reject(new NoAnswer(this.room.connectionState.name === 'connected'));
        });
      };
      abort = () => reject(signal.reason);
      signal.addEventListener('abort', abort);
      this.open.set(id, { host, hear: resolve, send });
      attempt(REPEAT_MS.first);
    }).finally(() => {
      cancel();
      this.open.delete(id);
      signal.removeEventListener('abort', abort);
    });
  }
}
