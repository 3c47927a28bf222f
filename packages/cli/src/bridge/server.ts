import type { Readable, Writable } from 'node:stream';
import { CrabrixError, VERSION } from '@crabrix/protocol';
import { Crabrix, type WaitOptions } from '@crabrix/sdk';
import { clientOptions, parse } from '@crabrix/sdk/arguments';
import { repair, TOOLS } from '@crabrix/tools';
import * as z from 'zod';

/*
 * What the Go and Rust clients say to Node: one JSON object a line.
 *
 *   → { id, call: 'open', input: { protocol, name?, relay?, createToken?, allowRun? } }    first, and once
 *   → { id, call, input? }                 a tool's name without `crabrix_`, `subscribe`, `lock`, `remove` or `ask`
 *   → { id, cancel: true }                 ends that call's wait; it still gets its reply
 *   ← { id, result } or { id, error }      in the order in which calls finish
 *   ← { notice: { kind, … } }              the library's events, after `subscribe`
 */
export const BRIDGE_PROTOCOL = 1;
/** Either way, without the line end. The clients know this number too. */
export const MAX_LINE_BYTES = 32 * 1024 * 1024;

const NOTICES = ['change', 'presence', 'message', 'question', 'lock', 'connection', 'ended'] as const;

const requestShape = z.object({
  id: z.int(),
  call: z.string().optional(),
  input: z.record(z.string(), z.unknown()).nullish(),
  cancel: z.boolean().optional(),
});

const openArguments = clientOptions.extend({ protocol: z.int() });

type Request = z.output<typeof requestShape>;

/** Not yet checked: the library does that. */
type RunningInput = Record<'target' | 'sourceRevision' | 'job' | 'operation' | 'operations', never> & WaitOptions;
type Running = (crabrix: Crabrix, input: RunningInput) => Promise<object>;

const onJob: Running = (crabrix, input) =>
  crabrix.job(input.target, input.sourceRevision, input.job, input.operation, input);

/** These go straight to the library, since their tools wait by default and name other tools as the next step. */
const RUNNING = new Map<string | undefined, Running>([
  ['runtime_request', (crabrix, input) => crabrix.requestRuntime(input.target, input.operations, input)],
  ['runtime_start', (crabrix, input) => crabrix.start(input.target, input.operation, input.sourceRevision, input)],
  ['runtime_inspect', onJob],
  ['runtime_control', onJob],
  ['runtime_job', onJob],
]);

/** What the library offers and no model is given. */
const WITHOUT_TOOL = new Map<string | undefined, (crabrix: Crabrix, input: Record<string, never>) => Promise<object>>([
  ['lock', (crabrix, { locked }) => crabrix.lock(locked as never)],
  ['remove', (crabrix, { participantId }) => crabrix.remove(participantId as never)],
  ['ask', (crabrix, { text }) => crabrix.ask(text as never)],
]);

/** Text that was cut short may end in half a surrogate pair, which Rust cannot hold. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value;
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
      this.#send({ id, result: await this.#answer(request, call.signal) });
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

  async #answer({ call, input }: Request, signal: AbortSignal): Promise<object> {
    if (!this.#crabrix) return this.#open(input);
    if (call === 'subscribe') return this.#subscribe(this.#crabrix);
    const direct = WITHOUT_TOOL.get(call);
    if (direct) return direct(this.#crabrix, (input ?? {}) as Record<string, never>);
    const tool = TOOLS.find(({ name }) => name === `crabrix_${call}`);
    if (!tool) throw new CrabrixError('INVALID_ARGUMENT', 'The bridge has no call of that name.');
    const running = RUNNING.get(call);
    if (running) return running(this.#crabrix, { ...(repair(tool.input, input) as object), signal } as RunningInput);
    return (await tool.call(this.#crabrix, input, { signal })).result;
  }

  #open(input: unknown): object {
    const { protocol, ...options } = parse(openArguments, repair(openArguments, input));
    if (protocol !== BRIDGE_PROTOCOL) {
      throw new CrabrixError(
        'CLIENT_UPDATE_REQUIRED',
        `The bridge speaks protocol ${BRIDGE_PROTOCOL}, not ${protocol}.`,
        {
          action: 'Take the client and its bridge.js.gz from the same version of Crabrix.',
        },
      );
    }
    this.#crabrix = new Crabrix(options);
    return { version: VERSION };
  }

  #subscribe(crabrix: Crabrix): object {
    if (!this.#isSubscribed) {
      for (const kind of NOTICES) crabrix.on(kind, (event) => this.#send({ notice: { kind, ...event } }));
    }
    this.#isSubscribed = true;
    return {};
  }

  #send(message: object): void {
    const line = JSON.stringify(message, wellFormed);
    if (Buffer.byteLength(line) > MAX_LINE_BYTES) {
      throw new CrabrixError('LIMIT_EXCEEDED', `The reply is over ${MAX_LINE_BYTES} bytes.`, {
        action: 'Read one file at a time.',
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
