import { isDeepStrictEqual } from 'node:util';

export type Question<Answer> = (key: string) => Answer;

interface Known {
  answer: unknown;
  /** The last round in which the answer was found to stand. */
  round: number;
  /** What was asked to work it out, in order. A fact has none. */
  asked: { question: Question<unknown>; key: string; answer: unknown }[] | undefined;
}

/**
 * Remembers what each computation asked, and reuses its result for as long as those answers stand. A result that comes
 * out as before does not disturb those that were made from it. Whatever can change must be read through a fact.
 */
export class Memo {
  private readonly tables: Map<string, Known>[] = [];
  private readonly watches: (() => boolean)[] = [];
  private round = 0;
  private version: unknown;
  private asked: Known['asked'];

  /** Begins a new round if `version` or a watched fact has changed. Within a round, no answer changes. */
  refresh(version: unknown): void {
    if (version === this.version && this.watches.every((stands) => stands())) return;
    for (const table of this.tables) for (const [key, { round }] of table) if (round < this.round) table.delete(key);
    this.version = version;
    this.round++;
  }

  /** Something outside, which is looked at again in each round. */
  fact<Answer>(look: Question<Answer>): Question<Answer> {
    return this.question(new Map(), look, Object.is, true);
  }

  /** A fact that is looked at in each `refresh`. `isNeeded` says whether an answer of this round rests on it. */
  watchedFact<Answer>(look: Question<Answer>): Question<Answer> & { isNeeded: Question<boolean> } {
    const table = new Map<string, Known>();
    this.watches.push(() => {
      for (const [key, { answer, round }] of table) if (round === this.round && look(key) !== answer) return false;
      return true;
    });
    const isNeeded = (key: string): boolean => table.get(key)?.round === this.round;
    return Object.assign(this.question(table, look, Object.is, true), { isNeeded });
  }

  derived<Answer>(
    compute: Question<Answer>,
    isSame: (a: unknown, b: unknown) => boolean = isDeepStrictEqual,
  ): Question<Answer> {
    return this.question(new Map(), compute, isSame, false);
  }

  private question<Answer>(
    table: Map<string, Known>,
    compute: Question<Answer>,
    isSame: (a: unknown, b: unknown) => boolean,
    isFact: boolean,
  ): Question<Answer> {
    this.tables.push(table);
    const renew = (key: string, old: Known | undefined): Known => {
      this.asked = undefined;
      // In order, since a question may have been asked only because of an earlier answer.
      if (old?.asked?.every(({ question, key, answer }) => question(key) === answer)) return old;
      const asked = isFact ? undefined : [];
      this.asked = asked;
      const answer = compute(key);
      const known = { answer: old && isSame(old.answer, answer) ? old.answer : answer, round: this.round, asked };
      table.set(key, known);
      return known;
    };
    const question = (key: string): Answer => {
      const { asked } = this;
      let known = table.get(key);
      try {
        if (known?.round !== this.round) known = renew(key, known);
      } finally {
        this.asked = asked;
      }
      known.round = this.round;
      asked?.push({ question, key, answer: known.answer });
      return known.answer as Answer;
    };
    return question;
  }
}
