import { type Cancel, type Clock, CrabrixError } from '@crabrix/protocol';
import { newId, type Peer } from './identity.ts';
import type { Line, Message } from './line.ts';
import { ANSWERS, type Answer, type Call } from './messages.ts';
import { Refused } from './refusal.ts';

const REPEAT_MS = 2000;
const PATIENCE_MS = 15_000;

/** The call may or may not have arrived. */
export class Silence extends CrabrixError {
  constructor() {
    super('RUNTIME_UNAVAILABLE', 'The host did not answer.', {
      action: 'Try again shortly, or list the runtime clients and choose another.',
    });
  }
}

export interface CallOptions {
  signal: AbortSignal;
  patienceMs?: number;
}

/** A controller's calls to hosts, each repeated until it is answered. */
export class Calls {
  private readonly open = new Map<string, { key: string; hear(message: Message): void }>();

  constructor(
    private readonly line: Line,
    private readonly clock: Clock,
  ) {
    line.on('message', ({ from, message }) => {
      const open = this.open.get(message.id);
      if (open?.key === from.key && !message.call) open.hear(message);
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
    const giveUpAt = this.clock.now() + patienceMs;
    let cancel: Cancel;
    let abort: () => void;
    return new Promise<Message>((resolve, reject) => {
      const send = (): void => {
        this.line.send(host, { id, call }).catch(reject);
        cancel = this.clock.after(REPEAT_MS, () => (this.clock.now() < giveUpAt ? send() : reject(new Silence())));
      };
      abort = () => reject(signal.reason);
      signal.addEventListener('abort', abort);
      this.open.set(id, { key: host.key, hear: resolve });
      send();
    }).finally(() => {
      cancel();
      this.open.delete(id);
      signal.removeEventListener('abort', abort);
    });
  }
}
