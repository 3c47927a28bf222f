import { setTimeout } from 'node:timers/promises';
import { ModelClient, type ModelRequest } from '../model/client.ts';
import type { Endpoint } from '../model/endpoint.ts';
import { ModelFailure } from '../model/failure.ts';
import { type Reply, ReplyBuilder, type ReplyListener } from '../model/reply.ts';
import { BYTES_PER_TOKEN, estimateTokens, fitContext } from './context.ts';
import type { Exchange } from './exchange.ts';

const ATTEMPTS = 3;
const FIRST_RETRY_MS = 500;
/** A provider that wants a longer wait gets no retry. */
const MAX_RETRY_MS = 60_000;
/** Ends a model that repeats itself for ever. No `max_tokens` is sent, since providers disagree on its name. */
const MAX_REPLY_TOKENS = 32_000;

export interface ModelSettings {
  endpoint: Endpoint;
  model: string;
  /** Turns of the model for one request. */
  maxSteps: number;
  /** Sent and received, for as long as the process runs. */
  maxTokens: number;
  /** Sent in one turn. */
  contextTokens: number;
  /** Seconds of silence. */
  timeout: number;
}

export interface Prompt {
  system: string;
  tools: ModelRequest['tools'];
  earlier: readonly Exchange[];
  current: Exchange;
}

export interface ModelListener extends ReplyListener {
  /** Called before another attempt. Discard what has streamed so far. */
  retrying?(failure: ModelFailure): void;
}

export class TokensSpent extends Error {}

/** The model and its budget of tokens. All conversations of a process share one. */
export class Model {
  spentTokens = 0;
  readonly #client: ModelClient;
  #contextTokens: number;

  constructor(readonly settings: ModelSettings) {
    this.#client = new ModelClient(settings.endpoint, settings.timeout * 1000);
    this.#contextTokens = settings.contextTokens;
  }

  /** What a room is told before the model reads any of it. */
  get disclosure(): string {
    const { model, endpoint } = this.settings;
    return `I send the messages and source that I read to ${model} at ${endpoint.provider}.`;
  }

  /** The model's next turn. Throws a `ModelFailure`, `TokensSpent`, or the signal's reason. */
  async next(prompt: Prompt, listener: ModelListener, signal: AbortSignal): Promise<Reply & { isWhole: boolean }> {
    const { system, tools, earlier, current } = prompt;
    const fixed = estimateTokens([system, tools]);
    let budget = this.#contextTokens;
    for (let attempt = 1; ; attempt++) {
      const fitted = fitContext(earlier, current, budget - fixed);
      if (!fitted) throw new ModelFailure('context', `it needs more than ${budget} tokens`);
      const size = fixed + estimateTokens(fitted);
      const messages = [{ role: 'system' as const, content: system }, ...fitted];
      try {
        const reply = await this.#attempt({ model: this.settings.model, messages, tools }, size, listener, signal);
        // The provider's limit is lower than it was said to be, so later turns need not find that out again.
        this.#contextTokens = budget;
        return reply;
      } catch (error) {
        if (!(error instanceof ModelFailure)) throw error;
        const isOverlong = error.kind === 'context';
        const waitMs = isOverlong ? 0 : (error.retryAfterMs ?? FIRST_RETRY_MS * 4 ** (attempt - 1));
        if (isOverlong) budget = fixed + Math.floor((size - fixed) / 2);
        else if (!error.mayPass || attempt >= ATTEMPTS || waitMs > MAX_RETRY_MS) throw error;
        listener.retrying?.(error);
        await setTimeout(waitMs, undefined, { signal });
      }
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #attempt(request: ModelRequest, size: number, listener: ModelListener, signal: AbortSignal) {
    const left = this.settings.maxTokens - this.spentTokens - size;
    if (left <= 0) throw new TokensSpent();
    const builder = new ReplyBuilder(listener);
    // Paid in advance, so that conversations side by side cannot each spend the same remainder.
    this.spentTokens += size;
    let isBilled = true;
    try {
      await this.#client.stream(request, builder, Math.min(left, MAX_REPLY_TOKENS) * BYTES_PER_TOKEN, signal);
      return { ...builder.reply, isWhole: builder.finishReason !== 'length' };
    } catch (error) {
      // A request that was stopped, cut or slow has been worked on; one that was refused has not.
      if (error instanceof ModelFailure) isBilled = builder.bytes > 0 || ['cut', 'timeout'].includes(error.kind);
      throw error;
    } finally {
      const cost = builder.reportedTokens || (isBilled ? size + Math.ceil(builder.bytes / BYTES_PER_TOKEN) : 0);
      this.spentTokens += cost - size;
    }
  }
}
