export { parseFeatureValue } from './features.ts';
export { crateName, manifestFor } from './loose-files.ts';
export { isTable } from './manifest.ts';
export type * from './model.ts';
export { isManifest, isOutside, isWithin, MANIFEST, resolvePath } from './paths.ts';
export * from './queries.ts';
export { SortedPaths, SourceIndex, type Sources } from './sources.ts';
export { readIndexedWorkspace, readWorkspace, type WorkspaceOptions } from './workspace.ts';
