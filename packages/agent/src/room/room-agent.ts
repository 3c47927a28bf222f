import { MAX_MESSAGE_LENGTH } from '@crabrix/project';
import { CrabrixError, withoutSecrets } from '@crabrix/protocol';
import type { ActivityEvent, Room } from '@crabrix/room';
import type { Crabrix } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import { answer, type Ending } from '../conversation/answer.ts';
import type { Exchange } from '../conversation/exchange.ts';
import type { Model } from '../conversation/model.ts';
import { systemPrompt } from '../conversation/system-prompt.ts';
import { titleOf } from '../tools/titles.ts';
import { Toolbox } from '../tools/toolbox.ts';
import { Inbox, type Request } from './inbox.ts';
import { requestText } from './request-text.ts';

const KEPT_EXCHANGES = 50;
const MAX_ANSWER_MESSAGES = 4;

const REFUSALS = {
  busy: 'Too many requests are waiting, so I take no more until I have answered this one.',
  looping:
    'Only programs have asked me for a while. I go on when a person writes in the page, or after five quiet minutes.',
};

/** Two agents of one name would both take every request, and make each edit twice. */
function unusedName({ presence }: Room): string {
  const agents = presence.others().filter(({ assistant, mode }) => assistant && mode === 'edit');
  const taken = agents.map(({ name }) => name.toLowerCase());
  const stem = [...presence.self.name].slice(0, 36).join('');
  let { name } = presence.self;
  for (let number = 2; taken.includes(name.toLowerCase()); number++) name = `${stem}-${number}`;
  return name;
}

export interface ResidentOptions {
  /** Whether the client runs the room's code on this machine. */
  canRun: boolean;
  /** The owner's log. */
  log(line: string): void;
}

/** The agent as a participant of the room that `crabrix` is in. It answers one request at a time. */
export class RoomAgent {
  /** What editors write after the `@`. */
  readonly name: string;
  readonly #room: Room;
  readonly #inbox: Inbox;
  readonly #history: Exchange[] = [];
  #working: AbortController | undefined;

  constructor(
    private readonly crabrix: Crabrix,
    private readonly model: Model,
    private readonly options: ResidentOptions,
  ) {
    this.#room = sessionOf(crabrix).room;
    this.#room.presence.set({ name: unusedName(this.#room) });
    this.name = this.#room.presence.self.name;
    this.#inbox = new Inbox(this.name, () => this.#room.now());
  }

  /** Tells the room what it is, and starts to listen. What was said before is not acted on. */
  async start(): Promise<void> {
    const name = `@${this.name}`;
    this.#show(undefined);
    // Other agents must know what this one is before they read a word of it.
    await this.#room.presence.send();
    this.#room.activity.on('event', (event) => this.#hear(event));
    this.#room.on('connectionState', (state) => state.name === 'closed' && this.#working?.abort());
    await this.#room.say(
      `Editors can write ${name} to ask me for something, and "${name} stop" to stop me. ` +
        this.model.disclosure +
        (this.options.canRun
          ? " Any editor can make me run this room's code, in a sandbox on my owner's machine."
          : ''),
    );
  }

  #hear(event: ActivityEvent): void {
    if (event.kind !== 'message' || event.own) return;
    const sender = this.#room.presence.get(event.by.id);
    const sorting = this.#inbox.add({ by: event.by.name, text: event.text, sender });
    if (sorting === 'queued' && !this.#working) void this.#work();
    if (sorting === 'stop') this.#working?.abort();
    if (sorting === 'busy' || sorting === 'looping') void this.#say(REFUSALS[sorting]);
  }

  async #work(): Promise<void> {
    for (let request = this.#inbox.take(); request; request = this.#inbox.take()) {
      if (this.#room.connectionState.name === 'closed') break;
      this.#working = new AbortController();
      this.options.log(withoutSecrets(`${request.by}: ${request.text}`));
      const { text, kind, detail, unfinished } = await this.#answer(request, this.#working.signal).catch(
        (error): Ending => ({
          kind: 'failed',
          text: 'Something went wrong in me.',
          detail: CrabrixError.from(error).message,
        }),
      );
      const { spentTokens, settings } = this.model;
      const how = kind === 'answered' ? 'Answered.' : `${text}${detail ? ` (${detail})` : ''}`;
      this.options.log(`  ${how} ${spentTokens} of ${settings.maxTokens} tokens used.`);
      if (unfinished) await this.#say(unfinished);
      await this.#say(text);
      this.#history.splice(0, this.#history.length - KEPT_EXCHANGES);
    }
    this.#working = undefined;
    this.#show(undefined);
  }

  async #answer(request: Request, signal: AbortSignal): Promise<Ending> {
    const role = `You are ${this.name}, a participant in a Rust project that people edit together live. They read your answer in its chat, as plain text.`;
    const toolbox = new Toolbox(this.crabrix, signal);
    const thinking = `Thinking about ${request.by}'s request`;
    this.#show(thinking);
    try {
      return await answer(this.model, {
        request: requestText(request, this.#room),
        system: systemPrompt(role, this.crabrix, this.options.canRun),
        history: this.#history,
        signal,
        retrying: ({ summary, detail }) => {
          this.#show(`${summary} Trying again`);
          this.options.log(`  ${summary} (${detail}) Trying again.`);
        },
        useTool: async (name, given) => {
          const input = Toolbox.prepare(name, given);
          const { title } = titleOf(name, input);
          this.#show(title);
          this.options.log(`  ${title}`);
          const reply = await toolbox.call(name, input, () => this.#show('Waiting for a person to allow the run'));
          this.#show(thinking);
          return { text: reply.text(), failed: reply.isError };
        },
      });
    } finally {
      await toolbox.close();
    }
  }

  #show(doing: string | undefined): void {
    const { model, endpoint } = this.model.settings;
    this.#room.presence.set({ assistant: { model, provider: endpoint.provider, canRun: this.options.canRun, doing } });
  }

  async #say(text: string): Promise<void> {
    // Each part ends at a line's end where there is one.
    const limit = MAX_MESSAGE_LENGTH - 100;
    const parts = text.trim().match(new RegExp(`[^]{1,${limit}}$|[^]{1,${limit}}\\n|[^]{1,${limit}}`, 'g')) ?? [];
    const shown = parts.slice(0, MAX_ANSWER_MESSAGES).map((part) => part.toWellFormed());
    if (parts.length > shown.length) shown[shown.length - 1] += '\n[The rest is too long for the chat.]';
    try {
      for (const part of shown) if (part.trim()) await this.#room.say(part);
    } catch (error) {
      this.options.log(`  The room did not get that: ${CrabrixError.from(error).message}`);
    }
  }
}
