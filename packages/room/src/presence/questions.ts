import { CrabrixError, type RelayFrameOf, Sealer } from '@crabrix/protocol';
import { SerialQueue } from '../async/serial-queue.ts';
import type { Membership } from '../connection/membership.ts';
import type { Activity } from './activity.ts';
import type { Presence } from './presence.ts';

export const MAX_QUESTION_LENGTH = 500;
const ANSWER_MS = 10_000;

/** Viewers' questions. Those who are in the room see each once; the relay stores none, and the document holds none. */
export class Questions {
  private readonly queue = new SerialQueue();
  private sealing: Promise<Sealer> | undefined;
  private accepted: boolean | undefined;

  constructor(
    private readonly membership: Membership,
    private readonly presence: Presence,
    private readonly activity: Activity,
  ) {}

  /** Resolves once the relay has passed the question on. */
  ask(question: string): Promise<void> {
    const { membership } = this;
    return this.queue.run(async () => {
      const text = this.checked(question);
      const plain = new TextEncoder().encode(JSON.stringify({ name: this.presence.self.name, text }));
      const packet = await (await this.sealer()).seal(plain);
      await membership.connected(ANSWER_MS);
      const asked = membership.connectionState;
      this.accepted = undefined;
      membership.connection.send({ type: 'ask', packet });
      await membership.whileMoving(
        () => this.accepted !== undefined || membership.connectionState !== asked,
        ANSWER_MS,
      );
      if (this.accepted) return;
      if (this.accepted === false) {
        throw new CrabrixError(
          'RATE_LIMITED',
          'There have been too many questions just now, so this one was not sent.',
        );
      }
      // A late answer must not pass for the next question's.
      if (membership.connectionState === asked) membership.connection.drop(unconfirmed());
      throw unconfirmed();
    });
  }

  async receive(frame: RelayFrameOf<'question' | 'asked'>): Promise<void> {
    if (frame.type === 'asked') {
      this.accepted = frame.accepted;
      return;
    }
    const plain = await (await this.sealer()).open(frame.packet);
    let question: { name?: unknown; text?: unknown } | null;
    try {
      question = JSON.parse(new TextDecoder().decode(plain));
    } catch {
      return;
    }
    const { name, text } = question ?? {};
    if (typeof name !== 'string' || typeof text !== 'string' || text.length > MAX_QUESTION_LENGTH) return;
    this.activity.add({ id: frame.from, name }, { kind: 'question', text: text.toWellFormed() });
  }

  private checked(question: string): string {
    const text = question.trim().toWellFormed();
    if (this.membership.ticket.link.mode !== 'view') {
      throw new CrabrixError('INVALID_ARGUMENT', 'Questions are for viewers.', { action: 'Send a message instead.' });
    }
    if (!text) throw new CrabrixError('INVALID_ARGUMENT', 'The question is empty.', { action: 'Write a question.' });
    if (text.length <= MAX_QUESTION_LENGTH) return text;
    throw new CrabrixError('LIMIT_EXCEEDED', `A question holds at most ${MAX_QUESTION_LENGTH} characters.`, {
      action: 'Shorten it.',
    });
  }

  private sealer(): Promise<Sealer> {
    const { link, keys } = this.membership.ticket;
    this.sealing ??= Sealer.for('question', link.roomId, keys.contentKey);
    return this.sealing;
  }
}

function unconfirmed(): CrabrixError {
  return new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not confirm the question.', { action: 'Ask again.' });
}
