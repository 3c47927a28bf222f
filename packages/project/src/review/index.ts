export { contentsOf, type Difference, ofCommit, sinceStart } from './differences.ts';
export { type Hunk, hunksOf } from './hunks.ts';
export { contentsOfPatch, type Patch, patchOf } from './patch.ts';
export { draftHunkRevert, draftRevert } from './revert.ts';
