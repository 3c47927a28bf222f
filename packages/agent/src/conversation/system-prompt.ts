import type { Crabrix } from '@crabrix/sdk';
import { sessionOf } from '@crabrix/sdk/seat';
import { lines, UNTRUSTED_NOTICE } from '@crabrix/tools';

const LISTED_FILES = 40;

const METHOD = `Work with the tools. You have no shell, and no files but the project's.
Find code with crabrix_search and read it with crabrix_read_file before you change it. Others may be typing, so change only what was asked for, with small edits in crabrix_apply_changes.
Say that something passed only if its outcome was ok, and say so if you could not run it.
When you are done, answer in a few plain sentences, with no tool call.`;

const ON_SELF = 'To check or test, call crabrix_runtime_start with target "self" and sourceRevision "latest".';
const ELSEWHERE =
  'To check or test, find a target with crabrix_runtime_clients and call crabrix_runtime_start on it. Its person is asked first.';

/** `role` says where the agent is and who it answers. */
export function systemPrompt(role: string, crabrix: Crabrix, canRunHere: boolean): string {
  const { name, files } = sessionOf(crabrix).room.view();
  const paths = files.map(({ path }) => path);
  // In a large project, the top of the tree says more than its first files.
  const shown = paths.length > LISTED_FILES ? [...new Set(paths.map((path) => path.replace(/\/.*/, '/')))] : paths;
  return lines(
    role,
    METHOD,
    canRunHere ? ON_SELF : ELSEWHERE,
    UNTRUSTED_NOTICE,
    `The project has ${paths.length} files. crabrix_status lists them.`,
    // A fence with a new tag for each request would cost the provider's cache of the whole conversation.
    JSON.stringify({ name, paths: shown.slice(0, LISTED_FILES) }),
  );
}
