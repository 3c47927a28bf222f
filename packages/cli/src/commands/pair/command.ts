import type { Command } from 'commander';
import { LINK_HELP } from '../../terminal/input.ts';
import { addOfferOptions } from '../runner/options.ts';
import { addSelectionOptions, addShareOptions } from '../share/options.ts';
import { type JoinOptions, PAIR_MINUTES, type PairOptions } from './options.ts';

const EPILOGUE = `
Saves in the folder go to the room, and the room's changes to Rust source, prose and data come to the folder.
Anything that a tool might run by itself waits until you accept its diff. Type help for the commands.`;

function addLiveOptions(command: Command): Command {
  command
    .option('--accept-all', 'hold nothing back: guests can then run code on this machine through your tools')
    .option('--no-run', 'do not offer this machine for running code');
  return addOfferOptions(command).addHelpText('after', EPILOGUE);
}

export function addPair(program: Command): void {
  addLiveOptions(addShareOptions(program.command('pair'), PAIR_MINUTES))
    .description('make a room from a folder, keep the two in step, and offer this machine for running')
    .option('--as <name>', 'what others in the room see you as', 'Host')
    .action(async (folder: string, options: PairOptions) => (await import('./run.ts')).pair(folder, options));
}

export function addJoin(program: Command): void {
  addLiveOptions(addSelectionOptions(program.command('join')))
    .description('keep a folder in step with an existing room, and offer this machine for running')
    .argument('[link]', LINK_HELP)
    .argument('[dir]', 'a new or empty folder, or your own checkout of the project (default: ".")')
    .option('--as, --name <name>', 'what others in the room see you as', 'Guest')
    .option('--json', 'print a line of JSON once the folder is in step, then one for each event')
    .action(async (first: string | undefined, second: string | undefined, options: JoinOptions, command: Command) => {
      const isLink = (word = ''): boolean => /^-$|https?:\/\//i.test(word);
      const [link, folder = '.'] = second === undefined && !isLink(first) ? [undefined, first] : [first, second];
      // A link in the folder's place would leave its secret in a folder's name.
      if (isLink(folder)) return command.error('error: the last argument must be a folder');
      await (await import('./run.ts')).join(link, folder, options);
    });
}
