import { resolve } from 'node:path';
import envPaths from 'env-paths';

/** The per-user folder for state and caches. It may not exist yet. */
export function crabrixHome(): string {
  return resolve(process.env.CRABRIX_HOME || envPaths('crabrix', { suffix: '' }).data);
}
