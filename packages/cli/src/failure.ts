import { CrabrixError } from '@crabrix/protocol';
import { printable } from './terminal.ts';

/** Commander exits with 1 for wrong usage. */
export const EXIT_FAILED = 2;

/** A link typed in the wrong place would otherwise be repeated in the complaint about it. */
export function withoutSecrets(text: string): string {
  return text.replace(/(?<=\/r\/?(?:#|%23))[0-9A-Za-z]+/g, '…');
}

/** Prints the code, the message and the next step, and sets the exit status. Commands just throw a `CrabrixError`. */
export function printFailure(cause: unknown): void {
  const { code, message, action } = CrabrixError.from(cause);
  console.error(printable(withoutSecrets(`${code}: ${message}\nNext: ${action}`)));
  process.exitCode = EXIT_FAILED;
}
