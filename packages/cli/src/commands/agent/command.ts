import type { Command } from 'commander';
import { LINK_HELP } from '../../terminal/input.ts';
import { addEngineOptions } from '../runner/options.ts';
import { addModelOptions } from './options.ts';
import type { AgentOptions } from './run.ts';

export function addAgent(program: Command): void {
  const command = addModelOptions(program.command('agent'))
    .description('put a model in a room, where it acts when an editor writes @agent')
    .argument('[link]', LINK_HELP)
    .option('--name <name>', 'what editors write after the @', 'agent')
    .option('--allow-run', "let EVERY editor have it run the room's code on this machine, in a sandbox");
  addEngineOptions(command).action(async (link: string | undefined, options: AgentOptions) =>
    (await import('./run.ts')).attend(link, options),
  );
  command.options.find(({ long }) => long === '--no-sandbox')?.hideHelp();
}
