import type { Command } from 'commander';
import { addPublicOptions } from '../../tunnel/options.ts';
import { addModelOptions } from '../agent/options.ts';
import { addEngineOptions } from '../runner/options.ts';
import type { AcpFlags } from './run.ts';

export function addAcp(program: Command): void {
  addEngineOptions(addPublicOptions(addModelOptions(program.command('acp'))))
    .description('serve the agent to an editor such as Zed, over ACP on stdio')
    .option('--cwd <dir>', 'the folder to work on when the editor gives no absolute one', '.')
    .option('--name <name>', 'what others in a room see the agent as')
    .option('--relay <url>', 'where rooms are made')
    .action(async (options: AcpFlags) => (await import('./run.ts')).serve(options));
}
