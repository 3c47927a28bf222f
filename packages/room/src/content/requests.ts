import { type ClientFrameOf, CrabrixError, type RelayFrameOf } from '@crabrix/protocol';
import type { Membership } from '../connection/membership.ts';

/** Without any answer for this long. A link that is merely silent is the heartbeat's to notice. */
const ANSWER_MS = 60_000;

const ANSWERS = { put: 'stored', get: 'blobs', lacks: 'lacking' } as const;

type Question = keyof typeof ANSWERS;
export type BlobAnswer = RelayFrameOf<(typeof ANSWERS)[Question]>;

/** Questions about blobs on the current socket. The relay answers them in order, so they need no IDs. */
export class BlobRequests {
  private open: { expects: BlobAnswer['type']; answer?: BlobAnswer }[] = [];

  constructor(private readonly membership: Membership) {
    membership.on('connectionState', () => {
      this.open = [];
    });
  }

  /** Gives `undefined` if the socket is lost first. */
  async ask<Type extends Question>(
    frame: ClientFrameOf<Question> & { type: Type },
  ): Promise<RelayFrameOf<(typeof ANSWERS)[Type]> | undefined> {
    const { connection, connectionState, watch } = this.membership;
    if (connectionState.name !== 'connected') return undefined;
    const request: (typeof this.open)[number] = { expects: ANSWERS[frame.type] };
    const isOver = (): boolean => !!request.answer || this.membership.connectionState !== connectionState;
    this.open.push(request);
    connection.send(frame);
    if (!(await this.membership.whileMoving(isOver, ANSWER_MS))) {
      connection.drop(new CrabrixError('RELAY_UNAVAILABLE', 'The relay did not answer a request for content.'));
      await watch.until(isOver, ANSWER_MS);
    }
    return request.answer as RelayFrameOf<(typeof ANSWERS)[Type]> | undefined;
  }

  answered(answer: BlobAnswer): void {
    const request = this.open.shift();
    if (request?.expects !== answer.type)
      throw new CrabrixError('RELAY_UNAVAILABLE', 'The relay answered out of turn.');
    request.answer = answer;
  }
}
