import type { Bytes } from '@crabrix/protocol';
import * as decoding from 'lib0/decoding';
import * as Y from 'yjs';
import { structCount, textLength } from './structs.ts';

/** Structs and values in one update or snapshot. A few bytes of a snapshot can claim any number of them. */
const MAX_PARTS = 2 ** 20;
const MAX_LENGTH = 2 ** 40;
/** Yjs's numbers for collected, deleted, string, type, value and skipped structs. */
const STRUCT_KINDS = new Set([0, 1, 4, 7, 8, 10]);
const KIND_BITS = 0b11111;
/** Array, map and text come before the XML types. */
const LAST_TYPE = 2;
/** lib0's tags. Those of strings, numbers, booleans and null follow. */
const [LIST_TAG, FIRST_SCALAR_TAG] = [117, 119];

type Decoder = new (decoder: decoding.Decoder) => Y.UpdateDecoderV1 | Y.UpdateDecoderV2;

function demand(holds: boolean): void {
  if (!holds) throw new RangeError('The update holds what no Crabrix client writes.');
}

/**
 * Yjs trusts its input: an empty struct corrupts a document, formatting makes each reader edit it, and how deep a
 * value may nest depends on the reader's stack. These decoders throw on all that the project's document never holds.
 */
function strict<Base extends Decoder>(base: Base): Base {
  return class extends (base as typeof Y.UpdateDecoderV1) {
    private parts = 0;

    override readInfo(): number {
      const info = super.readInfo();
      demand(++this.parts <= MAX_PARTS && STRUCT_KINDS.has(info & KIND_BITS));
      return info;
    }

    override readClient(): number {
      const client = super.readClient();
      demand(Number.isSafeInteger(client));
      return client;
    }

    override readLen(): number {
      const length = super.readLen();
      demand(length > 0 && length <= MAX_LENGTH);
      return length;
    }

    override readDsLen(): number {
      const length = super.readDsLen();
      demand(++this.parts <= MAX_PARTS && length > 0);
      return length;
    }

    override readString(): string {
      const text = super.readString();
      demand(text.length > 0);
      return text;
    }

    override readTypeRef(): number {
      const type = super.readTypeRef();
      demand(type <= LAST_TYPE);
      return type;
    }

    /** A scalar, or a list of them. */
    override readAny(): unknown {
      if (decoding.peekUint8(this.restDecoder) !== LIST_TAG) return this.readScalar();
      decoding.readUint8(this.restDecoder);
      const length = decoding.readVarUint(this.restDecoder);
      demand(++this.parts + length <= MAX_PARTS);
      // Every file has such a list, and `Array.from` takes several times as long.
      const list: unknown[] = [];
      while (list.length < length) list.push(this.readScalar());
      return list;
    }

    private readScalar(): unknown {
      demand(++this.parts <= MAX_PARTS && decoding.peekUint8(this.restDecoder) >= FIRST_SCALAR_TAG);
      return super.readAny();
    }
  } as unknown as Base;
}

const UpdateDecoder = strict(Y.UpdateDecoderV1);
export const SnapshotDecoder = strict(Y.UpdateDecoderV2);

/** For one reading of an update. Its first empty string stands for `omitted`. */
export function updateDecoder(omitted: string | undefined): typeof Y.UpdateDecoderV1 {
  if (omitted === undefined) return UpdateDecoder;
  const unused = [omitted];
  return strict(
    class extends Y.UpdateDecoderV1 {
      override readString(): string {
        return super.readString() || (unused.pop() ?? '');
      }
    },
  );
}

/** Whether others could open `state`, the snapshot of `doc`. Only one with a huge history has to be tried. */
export function isOpenable(state: Bytes, doc: Y.Doc): boolean {
  try {
    // A value takes at least one byte that is not text, and a struct is at most one part and one deleted range.
    const mostParts = state.length - textLength(doc) + 2 * structCount(doc);
    return mostParts <= MAX_PARTS || !!Y.decodeUpdateV2(state, SnapshotDecoder);
  } catch {
    return false;
  }
}
