import * as z from 'zod/mini';
import { MAX_PATH_LENGTH } from '../limits.ts';
import { count, list, text } from './schemas.ts';

// All that an editor can ask of another's rust-analyzer, and all that comes back.

export const BOUNDS = {
  name: 200,
  line: 300,
  prose: 4000,
  source: 400_000,
  completions: 80,
  places: 500,
  problems: 200,
  fixes: 16,
  /** Of one answer's JSON. It then fits a message, since it deflates well. */
  answerLength: 700_000,
};

const [name, line, prose, path] = [text(BOUNDS.name), text(BOUNDS.line), text(BOUNDS.prose), text(MAX_PATH_LENGTH)];

/** From `Project.position`, so it moves with the text. `Project.offset` checks it. */
const position = z.unknown();
const span = { from: position, to: position };

/** The place after the character at `after`, or the file's start. What was typed last is then known to have arrived. */
const cursor = z.object({ fileId: name, after: z.optional(position) });

export const question = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['completions', 'hover', 'signature', 'definition', 'references', 'problems']), at: cursor }),
  /** The `use` line for a completion that was accepted. */
  z.object({ kind: z.literal('import'), at: cursor, path: line }),
  z.object({ kind: z.literal('rename'), at: cursor, name }),
  z.object({ kind: z.literal('fixes'), at: cursor, length: count }),
]);

const completion = z.object({
  label: name,
  detail: z.optional(name),
  text: prose,
  /** How many characters before the cursor it replaces. */
  replaces: count,
  /** Where in `text` the cursor goes, if not to its end. */
  cursor: z.optional(count),
  import: z.optional(line),
});

const place = z.object({ fileId: name, at: position, line: count, preview: line });

/** An edit applies only where the span still reads as `was`. */
const edit = z.object({ ...span, was: z.string(), text: z.string() });

const change = z.object({
  edits: z.array(z.object({ fileId: name, edits: z.array(edit) })),
  moves: z.array(z.object({ from: path, to: path })),
  created: z.array(z.object({ path, text: z.string() })),
});

export const FINDINGS = {
  /** `more`: typing on may bring others. */
  completions: z.object({ items: list(completion, BOUNDS.completions), more: z.boolean() }),
  import: z.array(edit),
  hover: list(z.object({ isCode: z.boolean(), text: prose }), BOUNDS.places),
  signature: z.nullable(z.object({ text: prose, active: z.optional(z.tuple([count, count])) })),
  definition: z.object({
    places: list(place, BOUNDS.places),
    /** Of a dependency or the standard library. `text` starts at `firstLine`. */
    source: z.optional(z.object({ name: path, text: text(BOUNDS.source), firstLine: count, offset: count })),
  }),
  references: z.object({ places: list(place, BOUNDS.places), total: count }),
  rename: change,
  fixes: list(z.object({ title: line, change }), BOUNDS.fixes),
  problems: list(z.object({ ...span, level: z.enum(['error', 'warning']), message: prose }), BOUNDS.problems),
};

/** `refusal` is rust-analyzer's or the provider's own sentence, and so untrusted text. */
export const reply = z.object({ finding: z.optional(z.unknown()), refusal: z.optional(prose) });

export const analysisStatus = z.object({ state: z.enum(['indexing', 'ready', 'failed']), remark: z.optional(line) });

export type Question = z.infer<typeof question>;
export type Findings = { [Kind in keyof typeof FINDINGS]: z.infer<(typeof FINDINGS)[Kind]> };
export type Cursor = z.infer<typeof cursor>;
export type Completion = z.infer<typeof completion>;
export type Place = z.infer<typeof place>;
export type SpanEdit = z.infer<typeof edit>;
export type ProjectChange = z.infer<typeof change>;
export type AnalysisStatus = z.infer<typeof analysisStatus>;
