import { MAX_TIME } from '@crabrix/protocol';
import * as z from 'zod/mini';
import { ENDINGS, type Ending } from '../jobs/ending.ts';
import { OPERATIONS, OUTCOMES, STEP_MODES } from '../jobs/engine.ts';
import { MAX_ARGUMENT_LENGTH, MAX_ARGUMENTS, MAX_BREAKPOINTS, MAX_PATH_LENGTH, MAX_STDIN_LENGTH } from '../limits.ts';
import { analysisStatus, question, reply } from './questions.ts';
import { count, list, text } from './schemas.ts';

// Everything that one participant's runtime says to another's. Nothing from a peer is used before it passes here.

export const LENGTHS = { name: 200, message: 4000, rendered: 16_000, value: 8000, chunk: 8192, preview: 600 };

const hex = (digits: number) => z.string().check(z.regex(new RegExp(`^[0-9a-f]{${digits}}$`)));

const id = hex(16);
const revision = hex(32);
const name = text(LENGTHS.name);
const message = text(LENGTHS.message);
const path = text(MAX_PATH_LENGTH);
const operation = z.enum(OPERATIONS);
const operations = list(operation, OPERATIONS.length).check(z.minLength(1));
const ending = z.enum(Object.keys(ENDINGS) as Ending[]);
const state = z.enum(['preparing', 'compiling', 'running', 'paused', 'finished', 'stopped']);
const outcome = z.nullable(z.enum(OUTCOMES));
const location = z.object({ path, line: count });
const breakpoints = list(location, MAX_BREAKPOINTS);
const position = z.nullable(count);
const download = z.object({ step: z.enum(['fetching', 'downloading', 'starting']), loaded: count, total: count });
const chunk = z.object({ stream: z.enum(['stdout', 'stderr']), text: text(LENGTHS.chunk).check(z.minLength(1)) });

const argument = text(MAX_ARGUMENT_LENGTH).check(z.regex(/^[^\0]*$/));
/** A package, target or feature. None begins with a dash, so none can pass for one of Cargo's flags. */
const cargoName = name.check(z.regex(/^[\p{L}\p{N}_][\p{L}\p{N}_+./@:?-]*$/u));

export const jobOptions = z.object({
  package: z.optional(cargoName),
  bin: z.optional(cargoName),
  example: z.optional(cargoName),
  features: z.optional(list(cargoName, MAX_ARGUMENTS)),
  release: z.optional(z.boolean()),
  args: z.optional(list(argument, MAX_ARGUMENTS)),
  filter: z.optional(argument.check(z.regex(/^(?!-)/))),
  exact: z.optional(z.boolean()),
  includeIgnored: z.optional(z.boolean()),
  interactive: z.optional(z.boolean()),
  stdin: z.optional(text(MAX_STDIN_LENGTH)),
  breakpoints: z.optional(breakpoints),
});

const test = z.object({
  name: path,
  status: z.enum(['passed', 'failed', 'ignored']),
  suite: z.optional(path),
  output: z.optional(text(LENGTHS.value)),
  path: z.optional(path),
  line: z.optional(count),
});

/** A piece of a file's formatted text. `hash` is that of the text which was formatted. */
const formatted = z.object({ path, hash: name, text: text(LENGTHS.chunk) });

const diagnostic = z.object({
  level: z.enum(['error', 'warning']),
  code: z.nullable(name),
  message,
  path: z.nullable(path),
  line: position,
  column: position,
  endLine: position,
  endColumn: position,
  rendered: text(LENGTHS.rendered),
});

const pause = z.object({
  location,
  frames: z.array(z.object({ name, path, line: count })),
  locals: z.array(z.object({ name, type: message, value: text(LENGTHS.value) })),
});

const progress = z.object({
  state,
  outcome,
  exitCode: z.nullable(z.int()),
  message: z.optional(message),
  ending: z.optional(ending),
  download: z.optional(download),
  build: z.optional(z.object({ step: z.enum(['fetching', 'compiling']), done: count, total: count, name })),
  tests: z.optional(z.object({ passed: count, failed: count, ignored: count })),
  pause: z.optional(pause),
  /** How often the job has paused. A step names the pause that it ends, so a repeat does nothing. */
  pauses: count,
});

const command = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('stop') }),
  z.object({ kind: z.literal('step'), mode: z.enum(STEP_MODES) }),
  z.object({ kind: z.literal('continue') }),
  z.object({ kind: z.literal('breakpoints'), breakpoints }),
  /** `serial` counts a job's inputs from 1, so a repeat does nothing. */
  z.object({ kind: z.literal('input'), serial: count, text: text(MAX_STDIN_LENGTH), close: z.boolean() }),
]);

/** Where one controller stands with one host. `expiresAt` is on the relay's clock. */
const access = z.object({
  grant: z.nullable(z.object({ id, operations, expiresAt: z.number().check(z.gte(0), z.lte(MAX_TIME)) })),
  pending: z.boolean(),
  /** What became of the last request, if it was not granted. */
  denial: z.optional(z.enum(['declined', 'lapsed', 'left'])),
});

/** A controller's calls. Each is safe to repeat, so one that gets no answer is simply sent again. */
const call = z.discriminatedUnion('type', [
  /** Asks the person for a grant. */
  z.object({ type: z.literal('request'), name, operations }),
  /** Answered once the caller's access differs from `seen`. */
  z.object({ type: z.literal('access'), seen: access }),
  /** Gives up a grant and any request. */
  z.object({ type: z.literal('release'), grant: z.nullable(id) }),
  /** The controller picks the job's ID, by which the host knows a repeat. */
  z.object({
    type: z.literal('start'),
    job: id,
    operation,
    revision: z.union([revision, z.literal('latest')]),
    ...jobOptions.shape,
  }),
  /** Answered once the job is past `version`, with the items of each list after the given counts. */
  z.object({
    type: z.literal('follow'),
    job: id,
    version: count,
    chunks: count,
    diagnostics: count,
    tests: count,
    formatted: count,
  }),
  z.object({ type: z.literal('command'), job: id, pauses: count, command }),
  /** Needs no grant: the person approves analysis for every editor at once. */
  z.object({ type: z.literal('analyze'), question }),
]);

/** A host's answers, by the type of the call. */
export const ANSWERS = {
  request: access,
  access,
  release: access,
  start: z.object({ revision, version: count }),
  /** `now` is left out until every list before it has been sent whole. */
  follow: z.object({
    chunks: z.array(chunk),
    diagnostics: z.array(diagnostic),
    tests: z.array(test),
    formatted: z.array(formatted),
    now: z.optional(z.object({ version: count, progress })),
  }),
  command: z.object({ version: count }),
  analyze: reply,
};

const refusal = z.discriminatedUnion('reason', [
  z.object({ reason: z.enum(['pestering', 'not-offered', 'not-yours', 'failed']) }),
  z.object({
    reason: z.literal('no-grant'),
    operation,
    granted: z.optional(operations),
    ending: z.optional(ending),
    pending: z.boolean(),
  }),
  z.object({ reason: z.literal('busy'), own: z.optional(z.object({ job: id, state })) }),
  z.object({ reason: z.literal('stale'), revision }),
  z.object({
    reason: z.literal('blocked'),
    blocker: z.enum(['no-entry', 'path-conflict', 'too-many-files', 'file-too-large', 'project-too-large']),
  }),
]);

/** `serial` rises with every message from one identity. `id` pairs a call, and its repeats, with the answer. */
export const envelope = z.object({
  serial: count,
  id,
  call: z.optional(call),
  answer: z.optional(z.unknown()),
  refusal: z.optional(refusal),
});

/** The runtime's parts of a presence state, which viewers can read and write too. */
export const ANNOUNCEMENTS = {
  /** `proof` is the key's signature over the room and the seat. */
  identity: z.object({ key: hex(64), proof: hex(128) }),
  offer: z.object({
    engine: z.enum(['wasm', 'native']),
    version: z.string().check(z.regex(/^[\w.+-]{0,40}$/)),
    operations,
    cargo: z.boolean(),
    sandboxed: z.boolean(),
    ready: z.boolean(),
    busy: z.boolean(),
    download: z.optional(download),
  }),
  analysis: analysisStatus,
  run: z.object({
    job: id,
    operation,
    revision,
    state,
    outcome,
    diagnostics: count,
    text: text(LENGTHS.preview),
    requester: z.optional(z.object({ seat: id, name })),
  }),
};

export type Call = z.infer<typeof call>;
export type CallOf<Type extends Call['type']> = Extract<Call, { type: Type }>;
export type Answer<Type extends Call['type']> = z.infer<(typeof ANSWERS)[Type]>;
export type Envelope = z.infer<typeof envelope>;
export type Refusal = z.infer<typeof refusal>;
export type Announcements = { [Part in keyof typeof ANNOUNCEMENTS]: z.infer<(typeof ANNOUNCEMENTS)[Part]> };
export type Offer = Announcements['offer'];
export type Access = z.infer<typeof access>;
export type Chunk = z.infer<typeof chunk>;
export type Command = z.infer<typeof command>;
export type Download = z.infer<typeof download>;
export type Formatted = z.infer<typeof formatted>;
export type Progress = z.infer<typeof progress>;
