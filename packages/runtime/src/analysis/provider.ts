import { fileById } from '@crabrix/project';
import type { Cancel } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { clip } from '../jobs/clip.ts';
import { announce } from '../rpc/announcement.ts';
import type { SignedChannel } from '../rpc/channel.ts';
import type { Peer } from '../rpc/identity.ts';
import type { Answer } from '../rpc/messages.ts';
import { BOUNDS, type Question } from '../rpc/questions.ts';
import { type Analyzer, Unanswerable } from './analyzer.ts';
import { offsetOfCursor, positionsIn } from './positions.ts';

const STILL_MS = 1500;
/** For the asker's typing to arrive, and for indexing to end. */
const CATCH_UP_MS = 3000;
const ANSWER_MS = 10_000;
const TOO_LARGE = 'The answer is too large to send. Do this in an editor on a checkout.';

interface Asked {
  from: Peer;
  id: string;
  question: Question;
}

/** Nobody waits for these, so they make way for any other question. */
const isBackground = ({ question }: Asked): boolean => question.kind === 'problems';

/**
 * Puts editors' questions to one analyzer. They go one at a time, and text is fed only between them, since
 * rust-analyzer drops a question whenever the text changes, and people type all the time.
 */
export class AnalysisProvider {
  /** An editor's newer question of a kind replaces the older, which bounds these. */
  private readonly latest = new Map<string, Asked>();
  private readonly due = new Set<Asked>();
  private readonly subscriptions: Cancel[];
  private current: { asked?: Asked; stop: AbortController } | undefined;
  private wantsSettling = true;
  private cancelSettling: Cancel | undefined;
  private isClosed = false;

  constructor(
    private readonly room: Room,
    private readonly channel: SignedChannel,
    readonly analyzer: Analyzer,
  ) {
    const tell = (): void => {
      announce(room, 'analysis', analyzer.status);
      room.watch.changed();
    };
    this.subscriptions = [
      analyzer.on('status', tell),
      channel.on('message', ({ from, message: { id, call } }) => {
        if (call?.type === 'analyze') void this.admit({ from, id, question: call.question });
      }),
      room.on('change', () => this.settleLater()),
    ];
    tell();
    void this.work();
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const unsubscribe of this.subscriptions) unsubscribe();
    this.cancelSettling?.();
    this.current?.stop.abort();
    announce(this.room, 'analysis', undefined);
    await this.analyzer.close();
  }

  private settleLater(): void {
    this.cancelSettling?.();
    this.cancelSettling = this.room.environment.clock.after(STILL_MS, () => {
      this.wantsSettling = true;
      void this.work();
    });
  }

  private async admit(asked: Asked): Promise<void> {
    const { room, analyzer } = this;
    const key = `${asked.from.seat} ${asked.question.kind}`;
    const earlier = this.latest.get(key);
    if (earlier?.id === asked.id) return;
    if (earlier) this.reply(earlier, { refusal: 'A newer question took its place.' });
    this.latest.set(key, asked);
    const isStale = (): boolean => this.latest.get(key) !== asked;
    const canAnswer = (): boolean =>
      analyzer.status.state !== 'indexing' && offsetOfCursor(room.project, asked.question.at) !== undefined;
    await room.watch.until(() => isStale() || canAnswer(), CATCH_UP_MS);
    if (isStale()) return;
    this.due.add(asked);
    if (this.current?.asked && isBackground(this.current.asked) && !isBackground(asked)) this.current.stop.abort();
    void this.work();
  }

  private async work(): Promise<void> {
    while (!this.current && !this.isClosed && (this.due.size > 0 || this.wantsSettling)) {
      const waiting = this.wantsSettling ? [] : [...this.due];
      const asked = waiting.find((each) => !isBackground(each)) ?? waiting[0];
      const stop = new AbortController();
      this.current = { asked, stop };
      await (asked ? this.serve(asked, stop.signal) : this.settle(stop.signal));
      this.current = undefined;
    }
  }

  private async settle(signal: AbortSignal): Promise<void> {
    this.wantsSettling = false;
    try {
      await this.analyzer.settle(await this.room.loadedView({ signal }));
    } catch {
      if (!this.isClosed) this.settleLater();
    }
  }

  private async serve(asked: Asked, stop: AbortSignal): Promise<void> {
    const { room, analyzer } = this;
    const { question } = asked;
    const signal = AbortSignal.any([stop, AbortSignal.timeout(ANSWER_MS)]);
    try {
      const { state, remark = 'rust-analyzer has stopped.' } = analyzer.status;
      // A rename from an unfinished index would miss some places.
      if (state !== 'ready') throw new Unanswerable(state === 'failed' ? remark : 'rust-analyzer is still indexing.');
      await room.loadedView({ signal });
      const view = room.view();
      const file = fileById(view, question.at.fileId);
      const offset = offsetOfCursor(room.project, question.at);
      if (!file?.path.endsWith('.rs') || file.deleted || file.binary || offset === undefined) {
        throw new Unanswerable('That place is not in a saved Rust file of the room.');
      }
      const subject = { view, file, offset: Math.min(offset, file.text.length), position: positionsIn(room) };
      const finding = await analyzer.answer(question, subject, signal);
      if (JSON.stringify(finding).length > BOUNDS.answerLength) throw new Unanswerable(TOO_LARGE);
      this.reply(asked, { finding });
    } catch (error) {
      // It was interrupted for another question, and stays in the queue.
      if (stop.aborted) return;
      // Any other error may name a path of this machine.
      const unknown = signal.aborted ? 'rust-analyzer took too long.' : 'rust-analyzer could not answer.';
      this.reply(asked, { refusal: error instanceof Unanswerable ? clip(error.message, BOUNDS.prose) : unknown });
    }
  }

  private reply(asked: Asked, answer: Answer<'analyze'>): void {
    const { from, id, question } = asked;
    const key = `${from.seat} ${question.kind}`;
    this.due.delete(asked);
    if (this.latest.get(key) !== asked) return;
    this.latest.delete(key);
    const send = (answer: Answer<'analyze'>): Promise<void> => this.channel.send(from, { id, answer });
    send(answer)
      .catch(() => send({ refusal: TOO_LARGE }))
      .catch(() => {});
  }
}
