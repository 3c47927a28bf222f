import { CrabrixError } from '@crabrix/protocol/errors';
import * as z from 'zod';
// Not through `z.core`, which would pull all of zod's translations into the bundle.
import { toDotPath } from 'zod/v4/core';

const MAX_PROBLEMS = 5;

/** A `Map` or a promise has no keys either, but is not blank. */
function isBlank(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isPlainObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** Names the keys that would have been right, so that the next call can succeed. */
const explain: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const known = Object.keys(issue.inst.shape).join(', ');
  return `takes ${known ? `only ${known}` : 'none'}, not ${issue.keys.slice(0, MAX_PROBLEMS).join(', ')}`;
};

function fromJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Does what a model meant: blank optional arguments count as absent, and JSON in a string is unwrapped. */
function tidy(schema: z.core.$ZodType, given: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return tidy(schema.unwrap(), given);
  const takesText = schema instanceof z.ZodString || schema instanceof z.ZodEnum;
  // An edition is a string that looks like a number.
  if (takesText) return schema instanceof z.ZodEnum && typeof given === 'number' ? String(given) : given;
  const value = typeof given === 'string' ? fromJson(given) : given;
  if (schema instanceof z.ZodArray && Array.isArray(value)) return value.map((item) => tidy(schema.element, item));
  if (!(schema instanceof z.ZodObject) || !value || typeof value !== 'object' || Array.isArray(value)) return value;

  const fields = Object.entries(value).flatMap(([name, raw]) => {
    const field: z.ZodType | undefined = Object.hasOwn(schema.shape, name) ? schema.shape[name] : undefined;
    const tidied = field ? tidy(field, raw) : raw;
    // An empty or null `text` has a meaning of its own.
    const blankIsAbsent = !field || (field instanceof z.ZodOptional && name !== 'text');
    return blankIsAbsent && isBlank(tidied) ? [] : [[name, tidied]];
  });
  // A null `text` deletes. Among other blanks it is more likely padding, and then nothing is deleted on a guess.
  const isPadded = fields.length < Object.values(value).filter((field) => field !== undefined).length;
  return Object.fromEntries(isPadded ? fields.filter(([, field]) => field !== null) : fields);
}

/** Checks arguments from any caller. The error names what is wrong and never repeats a value, which may be a secret. */
export function parse<Schema extends z.ZodType>(schema: Schema, given: unknown): z.output<Schema> {
  const result = schema.safeParse(tidy(schema, given ?? {}), { error: explain });
  if (result.success) return result.data;
  const problems = result.error.issues
    .slice(0, MAX_PROBLEMS)
    .map(({ path, message }) => `${toDotPath(path) || 'arguments'}: ${message}`.slice(0, 300));
  throw new CrabrixError('INVALID_ARGUMENT', `${problems.join('; ')}.`);
}
