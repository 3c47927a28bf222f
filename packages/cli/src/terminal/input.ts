import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { CrabrixError } from '@crabrix/protocol';

export const LINK_HELP = 'the room\'s link; "-" reads it from stdin (default: CRABRIX_LINK)';

export const NO_LINK_ACTION = 'Pass the link in quotes, or "-" and pipe it in, or set CRABRIX_LINK.';

export interface Admission {
  link: string;
  creatorKey?: string;
}

async function askOnTerminal(prompt: string): Promise<string> {
  process.stderr.write(prompt);
  const lines = createInterface({ input: process.stdin, terminal: false });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

/**
 * The link from an argument, from stdin for `-`, or else from CRABRIX_LINK, and the creator key if there is one.
 * A terminal gives one line and stays open for later questions; a pipe is read to its end.
 */
export async function readLink(argument: string | undefined): Promise<Admission> {
  let link = argument ?? process.env.CRABRIX_LINK;
  if (link === '-') link = await (process.stdin.isTTY ? askOnTerminal('Link: ') : text(process.stdin));
  if (!link?.trim()) {
    throw new CrabrixError('INVALID_LINK', 'No link was given.', {
      action: NO_LINK_ACTION,
    });
  }
  return { link, creatorKey: process.env.CRABRIX_CREATOR_KEY || undefined };
}
