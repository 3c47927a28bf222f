import { CrabrixError } from '@crabrix/protocol';
import { printable } from './output.ts';

/** Commander exits with 1 for wrong usage. */
export const EXIT_FAILED = 2;

/** Prints the code, the message and the next step, and sets the exit status. Commands just throw a `CrabrixError`. */
export function printFailure(cause: unknown): void {
  const { code, message, action } = CrabrixError.from(cause);
  console.error(printable(`${code}: ${message}\nNext: ${action}`));
  process.exitCode = EXIT_FAILED;
}
