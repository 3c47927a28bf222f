export { isCargoConfig } from './cargo-config.ts';
export { type Collected, type CollectOptions, collectFiles } from './collect.ts';
export { credentialIn } from './credentials.ts';
export { type FolderEntry, type OpenedFile, type Repository, type Skipped, treeOf } from './entries.ts';
export { type IgnoreFile, widensIgnoreRules } from './ignore-rules.ts';
export { isSource, isVersionControl } from './names.ts';
export { type Earlier, FolderReader, type Ignoring, type ReaderOptions } from './reader.ts';
export { isGitDirectory, planSave, type SavePlan } from './save.ts';
export {
  contentReason,
  maxNames,
  type SelectedFile,
  type Selection,
  type SelectOptions,
  selectFiles,
  sizeReason,
} from './select.ts';
