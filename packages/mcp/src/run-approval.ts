import { CrabrixError } from '@crabrix/protocol/errors';
import type { RunApproval } from '@crabrix/sdk';
import { runQuestion } from '@crabrix/tools/run-question';
import type { Answer, Person } from './person.ts';

interface Question {
  message: string;
  signal: AbortSignal;
  /** Whether a host is showing it now. */
  isShown: boolean;
  settle(answer: Answer): void;
}

/** Carries the library's question about running code to a person. It can stay open across several tool calls. */
export class RunApprovals {
  #open: Question | undefined;
  #person: Person | undefined;

  /** Call this before a tool that may need the approval. */
  attend(person: Person): void {
    this.#person = person;
    this.#put();
  }

  /** The library's `approveRun`. */
  async approve(request: RunApproval): Promise<boolean> {
    const answer = await new Promise<Answer>((settle) => {
      this.#open = { message: runQuestion(request), signal: request.signal, isShown: false, settle };
      this.#put();
    });
    if (answer !== 'unasked') return answer === 'yes';
    throw new CrabrixError('RUNTIME_GRANT_REQUIRED', 'Nobody could be asked: this host gave no answer from a person.', {
      action: 'Ask your user to start the Crabrix server with --allow-run, or use another target.',
    });
  }

  #put(): void {
    const [question, person] = [this.#open, this.#person];
    if (!question || !person || question.isShown || question.signal.aborted) return;
    question.isShown = person.answersLater;
    const asking = person.canBeAsked
      ? person.ask(question.message, question.signal)
      : Promise.resolve<Answer>('unasked');
    void asking.then((answer) => {
      if (this.#open === question) this.#open = undefined;
      question.settle(answer);
    });
  }
}
