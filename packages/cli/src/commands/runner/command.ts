import type { Command } from 'commander';
import { LINK_HELP } from '../../terminal/input.ts';
import { addOfferOptions } from './options.ts';
import type { RunnerOptions } from './run.ts';

const EPILOGUE = `
Editors can then ask to run the room's code here, in a sandbox. Nothing runs until you say yes,
and a grant lasts ten minutes. Type help for the commands.`;

export function addRunner(program: Command): void {
  addOfferOptions(program.command('runner'))
    .description("offer this machine for running a room's code, asking you before each grant")
    .argument('[link]', LINK_HELP)
    .option('--name <name>', 'what others in the room see this runner as', 'Runner')
    .addHelpText('after', EPILOGUE)
    .action(async (link: string | undefined, options: RunnerOptions) =>
      (await import('./run.ts')).serve(link, options),
    );
}
