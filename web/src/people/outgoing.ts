import { checkMessage, MAX_MESSAGE_LENGTH } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { MAX_QUESTION_LENGTH, type Room, SerialQueue } from '@crabrix/room';
import { signal } from '@preact/signals';
import { whenConnected } from '../room/waiting.ts';

export interface Pending {
  text: string;
  cancel(): void;
}

/** One's own messages until the room has them. They go out in order, and outlast an outage. */
export class Outgoing {
  readonly pending = signal<Pending[]>([]);
  private readonly queue = new SerialQueue();

  /** A viewer's words go out as questions. */
  readonly asks: boolean;
  readonly maxLength: number;

  constructor(private readonly room: Room) {
    this.asks = room.link.mode === 'view';
    this.maxLength = this.asks ? MAX_QUESTION_LENGTH : MAX_MESSAGE_LENGTH;
  }

  /** Rejects if the message is refused or cancelled. */
  async send(typed: string): Promise<void> {
    const text = checkMessage(typed);
    const cancelled = new AbortController();
    const message = { text, cancel: () => cancelled.abort() };
    this.pending.value = [...this.pending.value, message];
    try {
      await new Promise((resolve, reject) => {
        cancelled.signal.onabort = () => reject(cancelled.signal.reason);
        this.queue.run(() => this.deliver(text, cancelled.signal)).then(resolve, reject);
      });
    } finally {
      this.pending.value = this.pending.value.filter((other) => other !== message);
    }
  }

  private async deliver(text: string, signal: AbortSignal): Promise<void> {
    const { room } = this;
    let arrived = false;
    let inDoubt = false;
    const stop = room.activity.on('event', (event) => {
      arrived ||= event.own && 'text' in event && event.text === text;
    });
    // One whose answer was lost is sent again only if the log, once it is back, does not show it.
    const say = async (): Promise<void> => {
      try {
        if (!arrived) await (this.asks ? room.questions.ask(text) : room.say(text, signal));
        inDoubt = false;
      } catch (error) {
        inDoubt = CrabrixError.from(error).code === 'OUTCOME_UNKNOWN';
        if (!inDoubt) throw error;
      }
    };
    try {
      do await whenConnected(room, signal, say);
      while (inDoubt);
    } finally {
      stop();
    }
  }
}
