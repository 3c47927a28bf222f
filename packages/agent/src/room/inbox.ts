import { mentions, type Participant } from '@crabrix/room';

/** Requests that wait their turn. */
const MAX_WAITING = 5;
/** Requests in a row by programs, each soon after the last answer, before a person must speak. */
const MAX_PROGRAM_REQUESTS = 10;
const PROGRAM_PAUSE_MS = 5 * 60_000;
/** Messages that did not mention the agent. They go along with the next request. */
const KEPT_REMARKS = 10;

export interface Message {
  by: string;
  text: string;
  /** Undefined if they have left already. */
  sender: Participant | undefined;
}

export interface Request extends Message {
  /** What editors said since the request before. */
  remarks: Message[];
}

/** For `busy` and `looping`, the room has to be told why nothing happens. */
export type Sorting = 'ignored' | 'queued' | 'stop' | 'busy' | 'looping';

/** Decides which of the room's messages are requests. Only editors can send messages at all. */
export class Inbox {
  #waiting: Request[] = [];
  #remarks: Message[] = [];
  #programRequests = 0;
  #lastActiveAt = 0;
  #hasSaidBusy = false;

  constructor(
    private readonly name: string,
    private readonly now: () => number,
  ) {}

  add(message: Message): Sorting {
    const { sender, text } = message;
    // Whatever another `crabrix agent` says is a model's output, and answering it could go on for ever.
    const isForUs = !sender?.assistant && mentions(text, this.name);
    if (sender?.kind === 'person' || this.now() - this.#lastActiveAt > PROGRAM_PAUSE_MS) this.#programRequests = 0;
    if (!isForUs) {
      this.#remarks = [...this.#remarks, message].slice(-KEPT_REMARKS);
      return 'ignored';
    }
    if (this.#isStop(text)) {
      this.#waiting = [];
      return 'stop';
    }
    this.#lastActiveAt = this.now();
    // Any other program may be an agent too, which answers every answer. It is told once, and then left to itself.
    if (sender?.kind !== 'person' && ++this.#programRequests > MAX_PROGRAM_REQUESTS) {
      return this.#programRequests === MAX_PROGRAM_REQUESTS + 1 ? 'looping' : 'ignored';
    }
    if (this.#waiting.length >= MAX_WAITING) {
      const sorting = this.#hasSaidBusy ? 'ignored' : 'busy';
      this.#hasSaidBusy = true;
      return sorting;
    }
    this.#waiting.push({ ...message, remarks: this.#remarks.splice(0) });
    return 'queued';
  }

  take(): Request | undefined {
    this.#lastActiveAt = this.now();
    this.#hasSaidBusy = false;
    return this.#waiting.shift();
  }

  /** Only a bare word: "stop the loop at 10" is a request. */
  #isStop(text: string): boolean {
    const rest = text.toLowerCase().replace(`@${this.name.toLowerCase()}`, '');
    return /^(please)?(stop|cancel)(please|now|it)?$/.test(rest.replace(/[\s\p{P}]/gu, ''));
  }
}
