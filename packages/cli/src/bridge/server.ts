import type { Readable, Writable } from 'node:stream';
import { CrabrixError, VERSION } from '@crabrix/protocol';
import { Crabrix, type CrabrixEvents, type CrabrixOptions } from '@crabrix/sdk';
import { parse } from '@crabrix/sdk/arguments';
import * as z from 'zod';
import { CALLS, type Input, withoutBlanks } from './calls.ts';

/*
 * What the Go and Rust clients say to Node: one JSON object a line.
 *
 *   → { id, call: 'open', input: { protocol, …options } }    first, and once
 *   → { id, call, input? }                 one of calls.ts, or `subscribe` with the `kinds` of notice
 *   → { id, cancel: true }                 ends that call's wait; it still gets its reply
 *   ← { id, result } or { id, error }      in the order in which calls finish
 *   ← { notice: { kind, … } }              the library's events, after `subscribe`
 */
export const BRIDGE_PROTOCOL = 1;
/** Either way, without the line end. The clients know this number too. */
export const MAX_LINE_BYTES = 32 * 1024 * 1024;

const requestShape = z.object({
  id: z.int(),
  call: z.string().optional(),
  input: z.record(z.string(), z.unknown()).nullish(),
  cancel: z.boolean().optional(),
});

const subscribeArguments = z.object({ kinds: z.array(z.string()) });

type Request = z.output<typeof requestShape>;

/** Text that was cut short may end in half a surrogate pair, which Rust cannot hold. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value;
}

/** An event that has a `kind` of its own goes in a field. */
function noticeOf(kind: string, event: object): object {
  return 'kind' in event ? { kind, [kind]: event } : { kind, ...event };
}

class Bridge {
  readonly #output: Writable;
  readonly #calls = new Map<number, AbortController>();
  #crabrix: Crabrix | undefined;
  #isSubscribed = false;

  constructor(output: Writable) {
    this.#output = output;
  }

  async receive(request: Request): Promise<void> {
    const { id } = request;
    if (request.cancel) return this.#calls.get(id)?.abort();
    const call = new AbortController();
    this.#calls.set(id, call);
    try {
      this.#send({ id, result: (await this.#answer(request, call.signal)) ?? {} });
    } catch (error) {
      this.#send({ id, error: CrabrixError.from(error) });
    } finally {
      this.#calls.delete(id);
    }
  }

  close(): void {
    for (const call of this.#calls.values()) call.abort();
    this.#crabrix?.close();
  }

  async #answer({ call, input }: Request, signal: AbortSignal): Promise<unknown> {
    if (!this.#crabrix) return this.#open(withoutBlanks(input));
    if (call === 'subscribe') return this.#subscribe(this.#crabrix, parse(subscribeArguments, input).kinds);
    const answer = CALLS.get(call);
    if (!answer) throw new CrabrixError('INVALID_ARGUMENT', 'The bridge has no call of that name.');
    return answer(this.#crabrix, withoutBlanks({ ...input, signal }));
  }

  #open({ protocol, ...options }: Input): object {
    if (protocol !== BRIDGE_PROTOCOL) {
      throw new CrabrixError(
        'CLIENT_UPDATE_REQUIRED',
        `The bridge speaks protocol ${BRIDGE_PROTOCOL}, not ${protocol}.`,
        {
          action: 'Take the client and its bridge.js.gz from the same version of Crabrix.',
        },
      );
    }
    this.#crabrix = new Crabrix(options as CrabrixOptions);
    return { version: VERSION };
  }

  #subscribe(crabrix: Crabrix, kinds: string[]): object {
    if (!this.#isSubscribed) {
      for (const kind of kinds as (keyof CrabrixEvents)[])
        crabrix.on(kind, (event) => this.#send({ notice: noticeOf(kind, event) }));
    }
    this.#isSubscribed = true;
    return {};
  }

  #send(message: object): void {
    const line = JSON.stringify(message, wellFormed);
    if (Buffer.byteLength(line) > MAX_LINE_BYTES) {
      throw new CrabrixError('LIMIT_EXCEEDED', `The reply is over ${MAX_LINE_BYTES} bytes.`, {
        action: 'Narrow it with a glob, or read one file at a time.',
      });
    }
    this.#output.write(`${line}\n`);
  }
}

/** Unlike `readline`, this is bounded and does not take U+2028 for a line end. */
async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let parts: Buffer[] = [];
  let bytes = 0;
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const end = chunk.indexOf('\n');
      const part = end < 0 ? chunk : chunk.subarray(0, end);
      parts.push(part);
      bytes += part.length;
      if (bytes > MAX_LINE_BYTES) throw new Error(`A line is over ${MAX_LINE_BYTES} bytes.`);
      if (end < 0) break;
      yield Buffer.concat(parts).toString();
      [parts, bytes, chunk] = [[], 0, chunk.subarray(end + 1)];
    }
  }
}

function requestFrom(line: string): Request {
  try {
    return requestShape.parse(JSON.parse(line));
  } catch {
    // The parser's own message would quote the line, which may hold a link.
    throw new Error('A line is not a bridge request.');
  }
}

/** Answers requests until the input ends, then leaves the room. Rejects when the input breaks the protocol. */
export async function serveBridge(input: Readable, output: Writable): Promise<void> {
  const bridge = new Bridge(output);
  try {
    for await (const line of linesOf(input)) void bridge.receive(requestFrom(line));
  } finally {
    bridge.close();
  }
}
