import { concat } from '@crabrix/protocol';

const MAX_MESSAGE_BYTES = 4 * 1024 * 1024;
const HEADER_BYTES = 8;

export interface PauseMessage {
  /** Innermost first. */
  checkpoints: number[];
  locals: { binding: number; type: string; value: string }[];
}

/** Reads the debug crate's messages. The native program shares the channel, so nothing in them is trusted. */
export class PauseReader {
  readonly #secret: number;
  #bytes = new Uint8Array();

  constructor(secret: number) {
    this.#secret = secret;
  }

  /** Undefined until a message is whole. Throws on what the crate cannot have written. */
  read(chunk: Uint8Array): PauseMessage | undefined {
    const bytes = concat(this.#bytes, chunk);
    this.#bytes = bytes;
    if (bytes.length < HEADER_BYTES) return undefined;
    const view = new DataView(bytes.buffer);
    let offset = 0;
    const take = (length: number) => {
      offset += length;
      if (offset > bytes.length) throw new RangeError('The message is cut short.');
      return offset - length;
    };
    const number = () => view.getUint32(take(4), true);
    const text = () => new TextDecoder().decode(bytes.subarray(take(number()), offset));

    const length = number();
    if (number() !== this.#secret || length > MAX_MESSAGE_BYTES) throw new RangeError('The message is not a pause.');
    if (bytes.length < length) return undefined;
    this.#bytes = new Uint8Array();
    const message: PauseMessage = { checkpoints: [], locals: [] };
    for (let left = number(); left > 0; left--) message.checkpoints.push(number());
    while (offset < length) message.locals.push({ binding: number(), type: text(), value: text() });
    return message;
  }
}
