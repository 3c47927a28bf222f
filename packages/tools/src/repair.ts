import { isPlainObject } from '@crabrix/sdk/arguments';
import * as z from 'zod';
import { unwrapJson } from './text.ts';

type Fields = Record<string, unknown>;

function isBlank(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isPlainObject(value) ? Object.keys(value).length === 0 : (value ?? '') === '';
}

/** Leaves a change one of `text`, `edits`, `moveTo` and `delete`. Where that is in doubt, nothing is deleted or emptied. */
function repairChange({ text, moveTo, delete: remove, ...rest }: Fields, wasPadded: boolean): Fields {
  const change: Fields = moveTo === undefined || moveTo === rest.path ? rest : { ...rest, moveTo };
  const saysMore = change.edits !== undefined || moveTo !== undefined || !!remove;
  // By itself an empty `text` empties the file, and a null one deletes it.
  const isPadding = text === null ? saysMore || wasPadded || remove === false : text === '' && saysMore;
  return { ...change, ...(text !== undefined && !isPadding && { text }), ...(!!remove && { delete: remove }) };
}

function repairFields({ shape }: z.ZodObject, given: Fields): Fields {
  const kept = Object.entries(given).flatMap(([name, raw]) => {
    const field: z.ZodType | undefined = Object.hasOwn(shape, name) ? shape[name] : undefined;
    const value = field ? repair(field, raw) : raw;
    const blankIsAbsent = !field || (field instanceof z.ZodOptional && name !== 'text');
    return blankIsAbsent && isBlank(value) ? [] : [[name, value]];
  });
  const { text, ...others } = Object.fromEntries(kept);
  if (!('edits' in shape)) return text == null ? others : { ...others, text };
  return repairChange({ ...others, text }, kept.length < Object.values(given).filter((v) => v !== undefined).length);
}

/** Does what a model meant: blank optional arguments count as absent, and JSON in a string is unwrapped. */
export function repair(schema: z.core.$ZodType, given: unknown): unknown {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable) return repair(schema.unwrap(), given);
  if (schema instanceof z.ZodString) return given;
  // An edition is a string that looks like a number.
  if (schema instanceof z.ZodEnum) return typeof given === 'number' ? String(given) : given;
  const value = unwrapJson(given);
  if (schema instanceof z.ZodArray && Array.isArray(value)) return value.map((item) => repair(schema.element, item));
  return schema instanceof z.ZodObject && isPlainObject(value) ? repairFields(schema, value) : value;
}
