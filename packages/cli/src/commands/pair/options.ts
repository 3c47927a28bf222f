import type { OfferOptions } from '../runner/options.ts';
import type { SelectionOptions, ShareOptions } from '../share/options.ts';

export const PAIR_MINUTES = 8 * 60;

/** What `pair` and `join` have in common. */
export interface LiveOptions extends OfferOptions, SelectionOptions {
  acceptAll?: boolean;
  run: boolean;
  json?: boolean;
}

export interface PairOptions extends LiveOptions, ShareOptions {
  as: string;
}

export interface JoinOptions extends LiveOptions {
  name: string;
}
