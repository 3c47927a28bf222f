export { isOpenable, updateDecoder } from './decoders.ts';
export * from './documents.ts';
export { offsetIn, positionIn } from './positions.ts';
export type { Seed } from './seed.ts';
export { clientsOf, clockOf } from './structs.ts';
export { Typing } from './typing.ts';
export { OwnUndo } from './undo.ts';
