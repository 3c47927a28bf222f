import { join } from 'node:path';
import type { ToolCall, ToolCallContent } from '@agentclientprotocol/sdk/unstable';
import { changedFiles, type FileView, type ProjectView, pathProblem } from '@crabrix/project';
import { titleOf } from '../tools/titles.ts';
import { codeContent } from './editor.ts';

/** ACP wants a diff's path absolute, also for a room that is in no folder. */
const NO_FOLDER = '/crabrix-room';

export function toolCallOf(name: string, input: Record<string, unknown>, folder: string | undefined): ToolCall {
  const { title, kind, locations } = titleOf(name, input);
  // The model chose the paths, and an editor opens whatever it is pointed at.
  const within = folder ? locations.filter(({ path }) => !pathProblem(path)) : [];
  return {
    toolCallId: crypto.randomUUID(),
    title,
    kind,
    rawInput: input,
    locations: within.map(({ path, line }) => ({ path: join(folder as string, path), line })),
  };
}

/** A tool's text, less the marks that only a model needs. */
export function resultContent(text: string): ToolCallContent {
  return codeContent(text.replace(/^(<\/?untrusted-data-\w+>|revision [0-9a-f]{32})$\n?/gm, ''));
}

const isText = (file: FileView | undefined): boolean => !file || (file.loaded && !file.binary);

/** What a call did to the text of the files at `paths`. */
export function diffsOf(
  before: ProjectView,
  after: ProjectView,
  paths: string[],
  folder = NO_FOLDER,
): ToolCallContent[] {
  return changedFiles(before, after).flatMap((change) => {
    const { path } = (change.after ?? change.before) as FileView;
    if (!paths.includes(path) || !isText(change.before) || !isText(change.after)) return [];
    const [oldText, newText] = [change.before?.text ?? null, change.after?.text ?? ''];
    return oldText === newText ? [] : { type: 'diff', path: join(folder, path), oldText, newText };
  });
}
