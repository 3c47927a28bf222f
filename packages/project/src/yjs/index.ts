export { isOpenable } from './decoders.ts';
export * from './documents.ts';
export { Typing } from './typing.ts';
