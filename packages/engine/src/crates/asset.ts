import type { Asset } from '../toolchain/cache.ts';
import { CRATE_BUNDLE } from './set.ts';

export const CRATES: Asset = {
  ...CRATE_BUNDLE,
  title: 'set of crates',
  async make(options) {
    const [{ downloadCrates }, { packCrates }] = await Promise.all([import('./registry.ts'), import('./pack.ts')]);
    return packCrates(await downloadCrates(options));
  },
};
