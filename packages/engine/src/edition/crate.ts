import type { Definitions } from './macros.ts';

/** What the rewriting of one file needs to know of the whole crate. */
export interface Crate {
  is2024: boolean;
  definitions: Definitions;
  /** The names of its types that implement `Drop`. */
  dropping: Set<string>;
  /** Whether `for` loops go through the prelude's adapter. */
  adaptsLoops: boolean;
}
