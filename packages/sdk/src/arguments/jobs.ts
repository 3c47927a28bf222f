import { OPERATIONS, STEP_MODES } from '@crabrix/runtime/engine';
import * as z from 'zod';
import { waitMs } from './rooms.ts';

const INSPECT = ['status', 'stdout', 'stderr', 'diagnostics', 'locals'] as const;
const CONTROL = ['stop', 'step', 'continue', 'breakpoints', 'input'] as const;

const target = z.string().describe("A client's fingerprint, or self");
const sourceRevision = z.string().regex(/^([0-9a-f]{32}|latest)$/, "expected a revision's 32 hex digits, or latest");
const breakpoints = z.array(z.strictObject({ path: z.string(), line: z.int().min(1) })).optional();

const named = { job: z.string(), target: z.string().optional(), sourceRevision: sourceRevision.optional(), waitMs };
const paging = { cursor: z.int().min(0).optional().describe('A nextCursor') };
const steering = {
  mode: z.enum(STEP_MODES).optional().describe('For step; default over'),
  breakpoints,
  text: z.string().optional().describe('For input; end a line with \\n'),
  close: z.boolean().optional().describe('For input; ends stdin'),
};

export const requestArguments = z.object({ target, operations: z.array(z.enum(OPERATIONS)).min(1), waitMs });

export const startArguments = z.object({
  target,
  operation: z.enum(OPERATIONS),
  sourceRevision: sourceRevision.describe('The revision you last saw, or latest'),
  package: z.string().optional(),
  bin: z.string().optional(),
  example: z.string().optional(),
  features: z.array(z.string()).optional(),
  release: z.boolean().optional(),
  args: z.array(z.string()).optional(),
  filter: z.string().optional().describe("Part of a test's name"),
  exact: z.boolean().optional(),
  includeIgnored: z.boolean().optional(),
  interactive: z.boolean().optional().describe('Keep stdin open for input'),
  stdin: z.string().optional(),
  breakpoints,
  waitMs,
});

export const inspectArguments = z.object({ ...named, operation: z.enum(INSPECT), ...paging });

export const controlArguments = z.object({ ...named, operation: z.enum(CONTROL), ...steering });

export const jobArguments = z.object({ ...named, operation: z.enum([...INSPECT, ...CONTROL]), ...paging, ...steering });
