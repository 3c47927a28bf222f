import type { ChatCompletionChunk } from 'openai/resources/chat/completions';

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, if the model got it right. */
  arguments: string;
}

export interface Reply {
  text: string;
  /** DeepSeek and llama.cpp want `reasoning_content` back with the turn that it led to. */
  reasoning?: string;
  calls: ToolCall[];
}

export interface ReplyListener {
  text?(part: string): void;
  reasoning?(part: string): void;
}

/** `reasoning` is Ollama's name. */
type Delta = ChatCompletionChunk.Choice.Delta & { reasoning_content?: unknown; reasoning?: unknown };

const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Joins a stream's chunks. The client library's own helper throws on the omissions that are common outside OpenAI. */
export class ReplyBuilder {
  readonly reply: Reply = { text: '', calls: [] };
  finishReason: string | undefined;
  /** What the provider says that the request cost. */
  reportedTokens: number | undefined;
  /** Of all that has been streamed, reasoning included. */
  bytes = 0;
  readonly #open = new Map<number | undefined, ToolCall>();

  constructor(private readonly listener: ReplyListener) {}

  add({ choices, usage }: ChatCompletionChunk): void {
    if (Number.isFinite(usage?.total_tokens)) this.reportedTokens = usage?.total_tokens;
    const [choice] = choices ?? [];
    this.finishReason = choice?.finish_reason || this.finishReason;
    const delta: Delta = choice?.delta ?? {};
    const [text, kept] = [textOf(delta.content), textOf(delta.reasoning_content)];
    const reasoning = kept || textOf(delta.reasoning);
    this.bytes += Buffer.byteLength(text + reasoning);
    this.reply.text += text;
    if (kept) this.reply.reasoning = (this.reply.reasoning ?? '') + kept;
    if (reasoning) this.listener.reasoning?.(reasoning);
    if (text) this.listener.text?.(text);
    for (const part of delta.tool_calls ?? []) this.#addCall(part);
  }

  #addCall({ index, id, function: part }: ChatCompletionChunk.Choice.Delta.ToolCall): void {
    let call = this.#open.get(index);
    // Some servers give every call the same index, or none.
    if (!call || (id && call.id && id !== call.id && part?.name)) {
      call = { id: '', name: '', arguments: '' };
      this.#open.set(index, call);
      this.reply.calls.push(call);
    }
    const given: unknown = part?.arguments ?? '';
    const json = typeof given === 'string' ? given : JSON.stringify(given);
    call.id ||= textOf(id);
    call.name ||= textOf(part?.name);
    call.arguments += json;
    this.bytes += Buffer.byteLength(json) + 1;
  }
}
