import type { Command } from 'commander';
import { LINK_HELP, readLink } from '../../terminal/input.ts';

const EPILOGUE = `
Example, in the folder that was shared:
  crabrix diff > room.patch && git apply --stat --apply room.patch`;

export function addDiff(program: Command): void {
  program
    .command('diff')
    .description("print a room's changes since it began, as a patch for git apply")
    .argument('[link]', LINK_HELP)
    .addHelpText('after', EPILOGUE)
    .action(async (link: string | undefined) => (await import('./run.ts')).diff(await readLink(link)));
}
