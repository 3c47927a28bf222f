import type { ChatCompletionMessageParam as Message } from 'openai/resources/chat/completions';
import type { Exchange, Step } from './exchange.ts';

/** Source code takes more tokens than prose. This errs on the high side for both, and needs no model's tokenizer. */
export const BYTES_PER_TOKEN = 3;

/** How much of the context may go to outlines of exchanges that do not fit whole. */
const OUTLINE_SHARE = 1 / 8;

export function estimateTokens(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / BYTES_PER_TOKEN);
}

function stepMessages({ text, reasoning, calls }: Step): Message[] {
  const toolCalls = calls.map(({ id, name, arguments: json }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: json },
  }));
  return [
    {
      role: 'assistant',
      content: text,
      ...(reasoning !== undefined && { reasoning_content: reasoning }),
      ...(calls.length > 0 && { tool_calls: toolCalls }),
    },
    ...calls.map(({ id, result }): Message => ({ role: 'tool', tool_call_id: id, content: result })),
  ];
}

/**
 * Chat templates want the model to have the last word before the next request, and DeepSeek wants reasoning with each
 * of its turns or none. So a turn is added only in the form of a real one.
 */
function exchangeMessages({ request, steps, interruption }: Exchange): Message[] {
  const last = steps.at(-1);
  if (interruption && !last) return [{ role: 'user', content: `${request}\n[That request is over: ${interruption}]` }];
  const closing = interruption ? [{ text: interruption, reasoning: last?.reasoning && '', calls: [] }] : [];
  return [{ role: 'user', content: request }, ...[...steps, ...closing].flatMap(stepMessages)];
}

/** A request that the model never saw through goes with the next, since some templates refuse two in a row. */
function alternating(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const follows = message.role === 'user' && joined.at(-1)?.role === 'user';
    joined.push(follows ? { role: 'user', content: `${joined.pop()?.content}\n\n${message.content}` } : message);
  }
  return joined;
}

/** The last of `groups` that fit together, each whole. */
function newest(groups: Message[][], budget: number): Message[][] {
  let [first, left] = [groups.length, budget];
  for (; first > 0; first--) {
    left -= estimateTokens(groups[first - 1]);
    if (left < 0) break;
  }
  return groups.slice(first);
}

/** What was asked and how it ended, without the tool calls in between. */
function outline({ request, steps, interruption }: Exchange): Message[] {
  return exchangeMessages({ request, steps: interruption ? [] : steps.slice(-1), interruption });
}

/** Cuts the middle, which keeps a result's heading and the end of its fence. */
function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  const cut = '\n[The middle is left out, since it does not fit. Ask for less at once.]\n';
  return (text.slice(0, length * 0.75) + cut + text.slice(-length * 0.25)).toWellFormed();
}

function clipToFit(step: Step, budget: number): Message[] | undefined {
  for (let length = budget * BYTES_PER_TOKEN; length >= 400; length *= 0.8) {
    const calls = step.calls.map((call) => ({ ...call, result: clip(call.result, length) }));
    const messages = stepMessages({ ...step, calls });
    if (estimateTokens(messages) <= budget) return messages;
  }
  return undefined;
}

/** The request and the newest of its steps. */
function fitCurrent(current: Exchange, budget: number): Message[] | undefined {
  const whole = exchangeMessages(current);
  if (estimateTokens(whole) <= budget) return whole;
  const request: Message = { role: 'user', content: current.request };
  const left = budget - estimateTokens([request]);
  const last = current.steps.at(-1);
  const recent = newest(current.steps.map(stepMessages), left).flat();
  const steps = recent.length > 0 ? recent : last && clipToFit(last, left);
  return steps && [request, ...steps];
}

/**
 * The messages for the model within `budget` tokens, or undefined if the request itself does not fit.
 * Old exchanges go first, then the oldest steps of this one, so a tool's call and its result never part.
 */
export function fitContext(earlier: readonly Exchange[], current: Exchange, budget: number): Message[] | undefined {
  const whole = exchangeMessages(current);
  const kept = newest(earlier.map(exchangeMessages), budget - estimateTokens(whole)).flat();
  if (kept.length > 0) return alternating([...kept, ...whole]);
  // In a real project one exchange can outgrow the context, and "go on" means nothing without it.
  const outlines = newest(earlier.map(outline), budget * OUTLINE_SHARE).flat();
  const fitted = outlines.length > 0 && fitCurrent(current, budget - estimateTokens(outlines));
  return fitted ? alternating([...outlines, ...fitted]) : fitCurrent(current, budget);
}
