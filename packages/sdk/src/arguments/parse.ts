import { CrabrixError } from '@crabrix/protocol/errors';
import * as z from 'zod';
// Not through `z.core`, which would pull all of zod's translations into the bundle.
import { toDotPath } from 'zod/v4/core';

const MAX_PROBLEMS = 5;

/** A `Map` or a promise has no keys either, but is not plain. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** Names the keys that would have been right, so that the next call can succeed. */
const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const known = Object.keys(issue.inst.shape).join(', ');
  return `takes ${known ? `only ${known}` : 'none'}, not ${issue.keys.slice(0, MAX_PROBLEMS).join(', ')}`;
};

/** Checks arguments from any caller. The error names what is wrong and never repeats a value, which may be a secret. */
export function parse<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const result = schema.safeParse(given ?? {}, { error: explain });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `${toDotPath(path) || 'arguments'}: ${message}`.slice(0, 300));
  throw new CrabrixError('INVALID_ARGUMENT', `${problems.join('; ')}.`);
}
