import { isLoopback } from '@crabrix/protocol';
import { OpenAI } from 'openai';
import type { ChatCompletionFunctionTool, ChatCompletionMessageParam } from 'openai/resources/chat/completions';
import { Agent, type Dispatcher, EnvHttpProxyAgent, fetch } from 'undici';
import type { Endpoint } from './endpoint.ts';
import { failureOf, ModelFailure } from './failure.ts';
import type { ReplyBuilder } from './reply.ts';

export interface ModelRequest {
  model: string;
  messages: ChatCompletionMessageParam[];
  tools: ChatCompletionFunctionTool[];
}

/** How OpenAI, DeepSeek, vLLM and OpenRouter end a reply that the model had not finished. */
const BROKEN_OFF = ['content_filter', 'insufficient_system_resource', 'abort', 'error'];

const MAX_TIMER_MS = 2 ** 31 - 1;

/** One attempt at a time. Retries are the conversation's, which counts them and lets people see and stop them. */
export class ModelClient {
  readonly #openai: OpenAI;
  readonly #dispatcher: Dispatcher;

  constructor(
    readonly endpoint: Endpoint,
    /** How long the provider may send nothing. */
    private readonly silenceMs: number,
  ) {
    const { url, key } = endpoint;
    const untimed = { headersTimeout: 0, bodyTimeout: 0 };
    this.#dispatcher = isLoopback(url.hostname) ? new Agent(untimed) : new EnvHttpProxyAgent(untimed);
    this.#openai = new OpenAI({
      baseURL: url.href,
      apiKey: key ?? 'none',
      defaultHeaders: key ? {} : { Authorization: null },
      maxRetries: 0,
      timeout: MAX_TIMER_MS,
      logLevel: 'off',
      fetch: fetch as never,
      // A redirect would send the source to a host that the room was not told of.
      fetchOptions: { dispatcher: this.#dispatcher, redirect: 'error' } as never,
    });
  }

  /** Streams a reply into `builder`, and leaves off once it holds `maxBytes`. Throws a `ModelFailure`. */
  async stream(request: ModelRequest, builder: ReplyBuilder, maxBytes: number, signal: AbortSignal): Promise<void> {
    await this.#attempt(signal, async (signal, heard) => {
      const body = { ...request, stream: true, stream_options: { include_usage: true } } as const;
      const chunks = await this.#openai.chat.completions.create(body, { signal });
      heard();
      for await (const chunk of chunks) {
        heard();
        builder.add(chunk);
        if (builder.bytes <= maxBytes) continue;
        builder.finishReason = 'length';
        break;
      }
      const reason = builder.finishReason;
      if (!reason) throw new ModelFailure('cut', 'the stream ended without a finish_reason');
      if (BROKEN_OFF.includes(reason)) throw new ModelFailure('cut', `its finish_reason was ${reason}`);
    });
  }

  models(): Promise<string[]> {
    return this.#attempt(new AbortController().signal, async (signal) =>
      (await this.#openai.models.list({ signal })).data.map(({ id }) => String(id)),
    );
  }

  async close(): Promise<void> {
    await this.#dispatcher.destroy();
  }

  async #attempt<T>(stop: AbortSignal, task: (signal: AbortSignal, heard: () => void) => Promise<T>): Promise<T> {
    const silence = new AbortController();
    const timer = setTimeout(() => silence.abort(), Math.min(this.silenceMs, MAX_TIMER_MS));
    let hasBegun = false;
    try {
      return await task(AbortSignal.any([stop, silence.signal]), () => {
        hasBegun = true;
        timer.refresh();
      });
    } catch (error) {
      stop.throwIfAborted();
      if (silence.signal.aborted) throw new ModelFailure('timeout', `nothing came for ${this.silenceMs / 1000} s`);
      throw failureOf(error, hasBegun, this.endpoint.key);
    } finally {
      clearTimeout(timer);
    }
  }
}
