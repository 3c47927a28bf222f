import type { Platform } from '../../cargo/platform.ts';
import { TARGET } from '../task.ts';

/** The machine that the interpreter presents to a program. */
export const PLATFORM: Platform = {
  triple: TARGET,
  cfgs: [
    'unix',
    'debug_assertions',
    'panic="unwind"',
    'target_abi=""',
    'target_arch="x86_64"',
    'target_endian="little"',
    'target_env="gnu"',
    'target_family="unix"',
    'target_os="linux"',
    'target_pointer_width="64"',
    'target_vendor="unknown"',
    ...['fxsr', 'sse', 'sse2'].map((feature) => `target_feature="${feature}"`),
    ...['8', '16', '32', '64', 'ptr'].map((size) => `target_has_atomic="${size}"`),
  ],
};
