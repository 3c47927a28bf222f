import type { FileInput } from '@crabrix/project';
import * as z from 'zod';
import { isPlainObject } from './parse.ts';

export { isPlainObject, parse } from './parse.ts';

/** Below the minute after which hosts give up on a call. */
export const MAX_WAIT_MS = 25_000;

export const waitMs = z.int().min(0).max(MAX_WAIT_MS).optional();
export const revision = z.string().regex(/^[0-9a-f]{32}$/, 'expected the 32 hex digits of a revision');

const text = z.string().nullable().optional();
const optionalText = z.string().optional();
const flag = z.boolean().optional();
const edition = z.enum(['2015', '2018', '2021', '2024']).optional();
const participantName = optionalText.describe('Your name as others see it');
const offset = z.int().min(0);
const merge = flag.describe("Keep others' newer changes unless they overlap yours");

const glob = z.string().max(500).optional().describe('Only paths that match, such as src/** or *.toml');
const cursor = optionalText.describe('A nextCursor');

const hasBytes = (value: unknown): value is { data: Uint8Array } =>
  isPlainObject(value) && value.data instanceof Uint8Array;
const isFileInput = (value: unknown): boolean => typeof value === 'string' || hasBytes(value);
/** A room keeps its bytes, and the caller may use the array again. */
const copyOf = (value: unknown): unknown => (hasBytes(value) ? { ...value, data: new Uint8Array(value.data) } : value);

// Not `z.record`, which would silently drop a file named __proto__.
const files = z
  .any()
  .refine(
    (given) => isPlainObject(given) && Object.values(given).every(isFileInput),
    'expected an object from path to text, such as {"main.rs": "fn main() {}"}',
  )
  .overwrite((given) => Object.fromEntries(Object.entries(given ?? {}).map(([path, value]) => [path, copyOf(value)])))
  .meta({ type: 'object', additionalProperties: { type: 'string' } }) as z.ZodType<Record<string, FileInput>>;

const FILE_HINT = 'expected {"path": …} or {"id": …}';

const change = z.strictObject({
  path: z.string(),
  text: text.describe('The whole new text; creates a missing file'),
  edits: z
    .array(z.strictObject({ oldText: z.string(), newText: z.string(), replaceAll: flag }))
    .optional()
    .describe('Each oldText must match exactly once, unless replaceAll'),
  moveTo: optionalText.describe('A new path, which later changes use'),
  delete: flag.describe('Move the file to the recovery list'),
});

/** The fields that each kind of operation needs, then those that it may have. */
export const OPERATION_FIELDS = {
  create: [['path'], ['text']],
  copy: [['file', 'path'], []],
  write: [['file', 'text'], []],
  move: [['file', 'path'], []],
  moveFolder: [['from', 'to'], []],
  delete: [['file'], []],
  deleteFolder: [['path'], []],
  restore: [['id'], ['path']],
  purge: [['id'], []],
  setEntry: [['file'], []],
  setEdition: [['edition'], []],
  setName: [['name'], []],
} as const;

// One flat object, since some hosts reject unions.
const operation = z
  .strictObject({
    kind: z.enum(Object.keys(OPERATION_FIELDS) as (keyof typeof OPERATION_FIELDS)[]),
    file: z
      .strictObject({ id: optionalText, path: optionalText }, FILE_HINT)
      .refine(({ id, path }) => id ?? path, FILE_HINT)
      .optional(),
    path: optionalText,
    text,
    from: optionalText,
    to: optionalText,
    id: optionalText,
    edition,
    name: optionalText,
  })
  .superRefine((given, context) => {
    for (const field of OPERATION_FIELDS[given.kind][0]) {
      const message = `${given.kind} needs it${field === 'file' ? `, ${FILE_HINT}` : ''}`;
      if (given[field] == null) context.addIssue({ code: 'custom', path: [field], message });
    }
  });

export const clientOptions = z.object({
  name: optionalText,
  relay: optionalText,
  createToken: optionalText,
  public: flag,
  tunnel: optionalText,
  allowRun: flag,
});

export const createArguments = z.object({
  name: z.string().describe("The room's name"),
  files: files.optional().describe('Path to text'),
  entryFile: optionalText.describe('Default: main.rs or src/main.rs'),
  lifetimeMinutes: z.number().optional().describe('Default 60; cannot be extended'),
  edition,
  format: z.int().optional().describe('Omit, or 2'),
  participantName,
});

export const connectArguments = z.object({
  link: z.string(),
  creatorKey: optionalText.describe("Restores the creator's rights"),
  participantName,
});

export const libraryConnectArguments = connectArguments.extend({ readOnly: z.boolean().optional() });

export const lockArguments = z.object({ locked: z.boolean() });

export const removeArguments = z.object({ participantId: z.string() });

export const askArguments = z.object({ text: z.string() });

export const statusArguments = z.object({
  since: optionalText.describe('The cursor of an earlier result'),
  waitMs,
  includeDiff: flag.describe('Add the source changes since the cursor'),
  glob,
});

export const snapshotArguments = z.object({ includeRecoveryText: flag, glob, cursor });

export const searchArguments = z.object({
  pattern: z.string().describe('Literal text, unless regex'),
  regex: flag,
  caseSensitive: flag,
  glob,
  context: z.int().min(0).max(10).optional().describe('Lines on either side'),
  cursor,
});

export const readArguments = z
  .object({
    path: optionalText,
    id: optionalText.describe('A file or recovery ID, in place of path'),
    startLine: z.int().min(1).optional(),
    lineCount: z.int().min(1).optional(),
    numbered: flag.describe('Start each line with its number'),
  })
  .refine(({ path, id }) => path ?? id, 'expected a path or an id');

export const applyArguments = z.object({
  expectedRevision: revision.optional().describe('The revision of your last read or edit'),
  changes: z.array(change).optional(),
  merge,
  message: optionalText.describe('A summary or chat message that everyone sees'),
  entryFile: optionalText,
  name: optionalText,
  edition,
});

export const selectArguments = z.object({
  path: z.string(),
  match: optionalText.describe('Text to highlight; needs no offsets or revision'),
  anchor: offset.optional().describe('UTF-16 offset'),
  head: offset.optional(),
  expectedRevision: revision.optional(),
});

export const planArguments = z.object({ operations: z.array(operation).min(1) });

export const operationsArguments = planArguments.extend({
  expectedRevision: revision.describe("The plan's revision"),
  planHash: z.string(),
  operationId: z.string().min(1).max(128).describe('Unique text of your own; reuse it only to retry'),
  merge,
  message: optionalText,
});

export const shareArguments = z.object({ mode: z.enum(['edit', 'view']).optional().describe('Default: your own') });
