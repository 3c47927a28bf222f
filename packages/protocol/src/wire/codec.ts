import * as decoding from 'lib0/decoding';
import * as encoding from 'lib0/encoding';
import type { Bytes } from '../crypto/platform.ts';

/** How one value is laid out in bytes. `read` throws on anything malformed. */
export interface Field<T> {
  write(encoder: encoding.Encoder, value: T): void;
  read(decoder: decoding.Decoder): T;
}

export type ValueOf<F> = F extends Field<infer T> ? T : never;
export type Fields = Record<string, Field<unknown>>;
export type RecordOf<F extends Fields> = { [Name in keyof F]: ValueOf<F[Name]> };

/** The same layout, seen as another type. */
export function mapped<Raw, T>(field: Field<Raw>, from: (raw: Raw) => T, to: (value: T) => Raw): Field<T> {
  return { write: (encoder, value) => field.write(encoder, to(value)), read: (decoder) => from(field.read(decoder)) };
}

export const uint: Field<number> = {
  write: encoding.writeVarUint,
  read(decoder) {
    const value = decoding.readVarUint(decoder);
    if (!Number.isSafeInteger(value)) throw new RangeError('A number is too large.');
    return value;
  },
};

function take(decoder: decoding.Decoder, length: number): Bytes {
  if (length > decoder.arr.length - decoder.pos) throw new RangeError('A field runs past the end.');
  return decoding.readUint8Array(decoder, length) as Bytes;
}

/** A uint below `bound`. */
export function below(bound: number): Field<number> {
  const checked = (value: number): number => {
    if (value >= bound) throw new RangeError('A number is too large.');
    return value;
  };
  return mapped(uint, checked, (value) => value);
}

const SCRATCH_BYTES = 4096;

/** lib0 would copy a long value into a buffer of its own, and follow that with one of twice the size. */
export function writeBytes(encoder: encoding.Encoder, value: Bytes): void {
  encoding.writeVarUint(encoder, value.length);
  if (value.length < SCRATCH_BYTES) encoding.writeUint8Array(encoder, value);
  else {
    encoder.bufs.push(encoder.cbuf.slice(0, encoder.cpos), value);
    encoder.cpos = 0;
  }
}

export const bytes: Field<Bytes> = {
  write: writeBytes,
  read: (decoder) => take(decoder, uint.read(decoder)),
};

export function fixed(length: number): Field<Bytes> {
  return { write: encoding.writeUint8Array, read: (decoder) => take(decoder, length) };
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

export const text: Field<string> = {
  write: encoding.writeVarString,
  read: (decoder) => utf8.decode(bytes.read(decoder)),
};

/** One of a few values, written as its position among them. */
export function oneOf<const T>(...values: T[]): Field<T> {
  const at = (index: number): T => {
    if (index >= values.length) throw new RangeError('A choice is unknown.');
    return values[index] as T;
  };
  return mapped(uint, at, (value) => values.indexOf(value));
}

export const flag: Field<boolean> = oneOf(false, true);

/** An item of one byte takes a hundred in memory. */
const MAX_LIST_LENGTH = 2 ** 20;

export function list<T>(item: Field<T>, maxLength = MAX_LIST_LENGTH): Field<T[]> {
  return {
    write(encoder, values) {
      uint.write(encoder, values.length);
      for (const value of values) item.write(encoder, value);
    },
    read(decoder) {
      const values: T[] = [];
      const length = uint.read(decoder);
      if (length > maxLength) throw new RangeError('A list is too long.');
      while (values.length < length) values.push(item.read(decoder));
      return values;
    },
  };
}

/** A last field that is left out when it has no value. */
export function optional<T>(field: Field<T>): Field<T | undefined> {
  return {
    write: (encoder, value) => value === undefined || field.write(encoder, value),
    read: (decoder) => (decoding.hasContent(decoder) ? field.read(decoder) : undefined),
  };
}

/** Fields one after another, in the order given. */
export function record<F extends Fields>(fields: F): Field<RecordOf<F>> {
  // Not pairs, whose destructuring is slow until the code has been optimised.
  const entries = Object.entries(fields).map(([name, field]) => ({ name, field }));
  return {
    write(encoder, value) {
      for (const { name, field } of entries) field.write(encoder, value[name]);
    },
    read(decoder) {
      const value: Record<string, unknown> = {};
      for (const { name, field } of entries) value[name] = field.read(decoder);
      return value as RecordOf<F>;
    },
  };
}

export type UnionOf<V extends Record<string, Fields>> = {
  [Type in keyof V]: { type: Type } & RecordOf<V[Type]>;
}[keyof V];

/** A record's position among the variants, then its fields. */
export function union<V extends Record<string, Fields>>(variants: V): Field<UnionOf<V>> {
  const layouts = Object.entries(variants).map(([type, fields]) => ({ type, body: record(fields) }));
  const byType = new Map(layouts.map((layout) => [layout.type as keyof V, layout]));
  const tag = oneOf(...layouts);
  return {
    write(encoder, value) {
      const layout = byType.get(value.type) as (typeof layouts)[number];
      tag.write(encoder, layout);
      layout.body.write(encoder, value);
    },
    read(decoder) {
      const { type, body } = tag.read(decoder);
      const value: Record<string, unknown> = body.read(decoder);
      value.type = type;
      return value as UnionOf<V>;
    },
  };
}

/** A new encoder would allocate a buffer, and another as soon as a frame outgrew 100 bytes. */
const scratch = new Uint8Array(SCRATCH_BYTES);

export function encode<T>(field: Field<T>, value: T): Bytes {
  const encoder: encoding.Encoder = { cpos: 0, cbuf: scratch, bufs: [] };
  field.write(encoder, value);
  return (encoder.bufs.length > 0 ? encoding.toUint8Array(encoder) : encoder.cbuf.slice(0, encoder.cpos)) as Bytes;
}

/** Gives `undefined` unless `data` is exactly one value. Byte fields are views into `data`. */
export function decode<T>(field: Field<T>, data: Uint8Array): T | undefined {
  const decoder = decoding.createDecoder(data);
  try {
    const value = field.read(decoder);
    return decoding.hasContent(decoder) ? undefined : value;
  } catch {
    return undefined;
  }
}
