import * as z from 'zod';

const step = z.object({
  text: z.string(),
  reasoning: z.string().optional(),
  calls: z.array(
    z.object({ id: z.string(), name: z.string(), arguments: z.string(), result: z.string(), failed: z.boolean() }),
  ),
});

export const exchangeShape = z.object({
  request: z.string(),
  steps: z.array(step),
  /** Why it ended without an answer. */
  interruption: z.string().optional(),
});

/** One turn of the model, with the result of every tool that it called. */
export type Step = z.output<typeof step>;

/** A request and all that followed from it. */
export type Exchange = z.output<typeof exchangeShape>;
