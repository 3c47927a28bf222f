import { isPlainObject } from '@crabrix/sdk/arguments';
import { unwrapJson } from '@crabrix/tools';
import { ModelFailure } from '../model/failure.ts';
import type { ToolCall } from '../model/reply.ts';
import { TOOL_DEFINITIONS, type ToolResult } from '../tools/toolbox.ts';
import type { Exchange, Step } from './exchange.ts';
import { type Model, type ModelListener, TokensSpent } from './model.ts';

/** Turns in a row in which no call could be understood. */
const MAX_MALFORMED_STEPS = 3;
const MAX_CALLS_PER_STEP = 16;

export interface Task extends ModelListener {
  request: string;
  system: string;
  /** The exchange is added to it, however it ends. */
  history: Exchange[];
  signal: AbortSignal;
  useTool(name: string, input: Record<string, unknown>): Promise<ToolResult>;
}

/** `text` is the model's answer, or else a plain message. `detail` is for the owner alone. */
export interface Ending {
  kind: 'answered' | 'stopped' | 'steps' | 'tokens' | 'failed';
  text: string;
  detail?: string;
  /** The start of an answer that was cut off. */
  unfinished?: string;
}

const STOPPED: Ending = { kind: 'stopped', text: 'Stopped. Edits that were already made stay.' };

const isTool = (name: string): boolean => TOOL_DEFINITIONS.some((tool) => tool.function.name === name);

/** Why a call cannot be run, in words for the model. */
function faultOf({ name }: ToolCall, input: unknown, index: number): string | undefined {
  if (index >= MAX_CALLS_PER_STEP) return `Not run: at most ${MAX_CALLS_PER_STEP} calls are run at a time.`;
  if (!isTool(name))
    return `No such tool. Use one of: ${TOOL_DEFINITIONS.map((tool) => tool.function.name).join(', ')}.`;
  return isPlainObject(input) ? undefined : 'The arguments were not a whole JSON object. Call again with valid JSON.';
}

async function runCalls(calls: ToolCall[], task: Task): Promise<{ done: Step['calls']; isMalformed: boolean }> {
  const done: Step['calls'] = [];
  let isMalformed = true;
  for (const [index, call] of calls.entries()) {
    const input = unwrapJson(unwrapJson(call.arguments.trim() || '{}'));
    const fault = task.signal.aborted ? 'Not run: a person stopped the request.' : faultOf(call, input, index);
    if (!fault) isMalformed = false;
    const { text, failed } = fault
      ? { text: fault, failed: true }
      : await task.useTool(call.name, input as Record<string, unknown>);
    // Providers refuse a history that holds broken JSON, an odd name, or a missing or repeated ID.
    done.push({
      id: call.id && !done.some(({ id }) => id === call.id) ? call.id : `call_${crypto.randomUUID().slice(0, 8)}`,
      name: /^[\w-]{1,64}$/.test(call.name) ? call.name : 'unnamed',
      arguments: JSON.stringify(isPlainObject(input) ? input : {}),
      result: text,
      failed,
    });
  }
  return { done, isMalformed };
}

async function work(model: Model, task: Task, current: Exchange): Promise<Ending> {
  const { maxSteps } = model.settings;
  const prompt = { system: task.system, tools: TOOL_DEFINITIONS, earlier: task.history, current };
  for (let malformed = 0; current.steps.length < maxSteps; ) {
    const { isWhole, calls, ...said } = await model.next(prompt, task, task.signal);
    if (calls.length === 0) {
      if (!said.text.trim()) return { kind: 'failed', text: 'The model gave no answer.' };
      current.steps.push({ ...said, calls: [] });
      if (isWhole) return { kind: 'answered', text: said.text };
      const text = "The model's answer reached a limit on its length before it was finished.";
      return { kind: 'tokens', text, unfinished: said.text };
    }
    const { done, isMalformed } = await runCalls(calls, task);
    current.steps.push({ ...said, calls: done });
    task.signal.throwIfAborted();
    malformed = isMalformed ? malformed + 1 : 0;
    if (malformed >= MAX_MALFORMED_STEPS) {
      return { kind: 'failed', text: 'The model keeps making malformed tool calls, so I have given up on this.' };
    }
  }
  return {
    kind: 'steps',
    text: `I have used the ${maxSteps} steps of one request without finishing. Ask me to go on.`,
  };
}

/** Works on one request until the model answers or something ends it. */
export async function answer(model: Model, task: Task): Promise<Ending> {
  const current: Exchange = { request: task.request, steps: [] };
  const ending = await work(model, task, current).catch((error: unknown): Ending => {
    if (task.signal.aborted) return STOPPED;
    if (error instanceof ModelFailure) return { kind: 'failed', text: error.message, detail: error.detail };
    if (!(error instanceof TokensSpent)) throw error;
    const { maxTokens } = model.settings;
    const text = `My allowance of ${maxTokens} tokens does not cover another step. My owner can restart me with a higher --max-tokens.`;
    return { kind: 'tokens', text };
  });
  if (current.steps.at(-1)?.calls.length !== 0) current.interruption = ending.text;
  task.history.push(current);
  return ending;
}
