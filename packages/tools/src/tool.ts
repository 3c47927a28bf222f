import type { Crabrix } from '@crabrix/sdk';
import { parse } from '@crabrix/sdk/arguments';
import * as z from 'zod';
import { repair } from './repair.ts';

export interface FolderRequest {
  folder: string;
  /** The relay of the existing room that the folder would join. */
  relay?: string;
}

export interface CallContext {
  signal?: AbortSignal;
  /** Leaves out of a result what its reader is not to see. */
  amend?(result: object): object;
  /** Set when a model chose the arguments. It gives the path to use, or throws a refusal. */
  approveFolder?(request: FolderRequest): Promise<string>;
  /** For a reader with little room: a model or a terminal, not a program. */
  brief?: boolean;
}

interface Definition<Input extends z.ZodObject, Result extends object> {
  name: `crabrix_${string}`;
  /** Written for a model that has seen nothing else. It ends with what to call next. */
  description: string;
  input: Input;
  /** `reads` changes nothing; `adds` can lose nothing; `overwrites` can. */
  effect: 'reads' | 'adds' | 'overwrites';
  idempotent?: boolean;
  /** Whether the result holds text that other participants wrote. */
  untrusted?: boolean;
  run(crabrix: Crabrix, input: z.output<Input>, context: CallContext): Promise<Result>;
  /** The result for a host that shows only text. */
  text(result: Result): string;
}

export interface Tool {
  name: string;
  description: string;
  /** As MCP defines them. */
  annotations: { readOnlyHint: boolean; destructiveHint?: boolean; idempotentHint?: boolean };
  untrusted: boolean;
  input: z.ZodObject;
  call(crabrix: Crabrix, input: unknown, context: CallContext): Promise<{ result: object; text(): string }>;
}

export function defineTool<Input extends z.ZodObject, Result extends object>(
  definition: Definition<Input, Result>,
): Tool {
  const { name, description, effect, idempotent, untrusted = false } = definition;
  // A misspelt argument is refused rather than silently dropped.
  const input = definition.input.catchall(z.never());
  return {
    name,
    description,
    input,
    untrusted,
    annotations: {
      readOnlyHint: effect === 'reads',
      ...(effect !== 'reads' && { destructiveHint: effect === 'overwrites' }),
      ...(idempotent && { idempotentHint: true }),
    },
    async call(crabrix, given, context) {
      const request = parse(input, repair(input, given)) as z.output<Input>;
      const whole = await definition.run(crabrix, request, context);
      const result = (context.amend?.(whole) ?? whole) as Result;
      return { result, text: () => definition.text(result) };
    },
  };
}
