import { findAnalyzer } from '@crabrix/engine/node';
import { CrabrixError } from '@crabrix/protocol';
import type { Check } from './check.ts';

/** Analysis is optional, so its absence is no failure. */
export async function checkAnalyzer(): Promise<Check> {
  try {
    const { version } = await findAnalyzer();
    return { name: 'analyzer', state: 'ok', detail: `rust-analyzer ${version} and rust-src are there for --analyze` };
  } catch (error) {
    const { message, action } = CrabrixError.from(error);
    return { name: 'analyzer', state: 'warning', detail: message, action };
  }
}
