import { APIError } from 'openai';

/** What the room is told. A provider's own words may quote the key or the account, so they never go there. */
const FAILURES = {
  key: "The model's provider refused the key. The agent's owner must check OPENAI_API_KEY.",
  quota: "The account at the model's provider has run out of credit.",
  rate: "The model's provider is limiting requests. Ask again in a while.",
  timeout: 'The model did not answer in time.',
  cut: "The model's answer broke off.",
  context: "This does not fit in the model's context. Ask for less at once, or use a model with a longer one.",
  model: "The provider has no such model or address. The agent's owner can list the models with `crabrix doctor`.",
  unreachable: "The model's provider cannot be reached.",
  server: "The model's provider has failed.",
  refused: "The model's provider refused the request. The agent's owner can see why.",
} as const;

export type FailureKind = keyof typeof FAILURES;

const PASSING: readonly FailureKind[] = ['rate', 'timeout', 'cut', 'unreachable', 'server'];

/** OpenAI, DeepSeek, llama.cpp and vLLM each say it in their own words. */
const OVERLONG = /context[ _-]?(length|size|window)|too many tokens|(prompt|input) is too long|reduce the length/i;

export class ModelFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    /** The provider's or the network's words, for the owner alone. */
    readonly detail = '',
    readonly retryAfterMs?: number,
  ) {
    super(FAILURES[kind]);
  }

  /** The first sentence, which leaves out what to do about it. */
  get summary(): string {
    return this.message.replace(/(?<=\.) .*/, '');
  }

  get mayPass(): boolean {
    return PASSING.includes(this.kind);
  }
}

function kindOf({ status, code, type, message }: APIError, hasBegun: boolean): FailureKind {
  if (status === 401 || status === 403) return 'key';
  if (status === 402 || code === 'insufficient_quota') return 'quota';
  if (status === 429) return 'rate';
  if (status === 413 || OVERLONG.test(`${code} ${type} ${message}`)) return 'context';
  if (status === 404) return 'model';
  if (status === 408) return 'timeout';
  if (status === undefined) return hasBegun ? 'server' : 'unreachable';
  return status >= 500 ? 'server' : 'refused';
}

function retryAfter(header: string | null | undefined): number | undefined {
  const ms = header && /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header ?? '') - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function innermost(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause ? innermost(error.cause) : error.message || String((error as NodeJS.ErrnoException).code);
}

/** `hasBegun`: the provider had accepted the request. */
export function failureOf(error: unknown, hasBegun: boolean, key: string | undefined): ModelFailure {
  if (error instanceof ModelFailure) return error;
  const kind = error instanceof APIError ? kindOf(error, hasBegun) : 'cut';
  // A refusal of the key tends to quote parts of it.
  const words = kind === 'key' ? `status ${(error as APIError).status}` : innermost(error);
  const detail = (key ? words.replaceAll(key, '…') : words).slice(0, 500);
  return new ModelFailure(kind, detail, retryAfter((error as APIError).headers?.get('retry-after')));
}
