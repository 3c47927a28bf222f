import type { Command } from 'commander';
import { LINK_HELP, readLink } from '../../terminal/input.ts';

export function addSave(program: Command): void {
  program
    .command('save')
    .description("write a room's files into a new or empty folder")
    .usage('[link] <dir>')
    .argument('[link]', LINK_HELP)
    .argument('[dir]', 'the folder; nothing in it is ever overwritten')
    .action(async (first: string | undefined, second: string | undefined, _options, command: Command) => {
      const [link, folder] = second === undefined ? [undefined, first] : [first, second];
      // A link in the folder's place would leave its secret in a folder's name.
      if (!folder || /^-$|https?:\/\//i.test(folder)) return command.error('error: the last argument must be a folder');
      await (await import('./run.ts')).save(await readLink(link), folder);
    });
}
