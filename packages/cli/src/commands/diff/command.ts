import type { Command } from 'commander';
import { LINK_HELP, readLink } from '../../terminal/input.ts';

const EPILOGUE = `
Example, in the folder that was shared:
  crabrix diff > room.patch
  git apply --directory="$(git rev-parse --show-prefix)" room.patch

Below the top of a repository, Git skips the patch without a word unless it has --directory.`;

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description("print a room's changes since it began, as a patch for git apply")
    .argument('[link]', LINK_HELP)
    .addHelpText('after', EPILOGUE)
    .action(async (link: string | undefined) => (await import('./run.ts')).diff(await readLink(link)));
}
