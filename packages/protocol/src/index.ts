export { platform } from '#platform';
export * from './bytes.ts';
export * from './clock.ts';
export * from './errors.ts';
export * from './limits.ts';
export type { Bytes, Signer, Verifier } from './platform.ts';
