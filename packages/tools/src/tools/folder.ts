import * as z from 'zod';
import type { CallContext } from '../tool.ts';

/** The library's other folder options, such as `acceptAll`, are not a model's to set. */
export const folder = z
  .string()
  .optional()
  .describe('An absolute path to keep in step with the room; your user must allow it');

/** The folder for the library, once it is allowed. `link` is that of the room which it would join. */
export async function allowed(
  given: string | undefined,
  { approveFolder }: CallContext,
  link?: string,
): Promise<string | undefined> {
  if (given === undefined || !approveFolder) return given;
  // Loaded late, since listing the tools needs no cryptography.
  const { parseLink } = await import('@crabrix/protocol');
  return approveFolder({ folder: given, relay: link === undefined ? undefined : parseLink(link).relay });
}
