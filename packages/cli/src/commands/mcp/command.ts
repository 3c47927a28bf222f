import type { CrabrixOptions } from '@crabrix/sdk';
import type { Command } from 'commander';
import { addPublicOptions } from '../../tunnel/options.ts';

export function addMcp(program: Command): void {
  addPublicOptions(program.command('mcp'))
    .description('serve MCP on stdio')
    .option('--name <name>', 'what others in a room see this agent as')
    .option('--relay <url>', 'where new rooms are made')
    .option('--allow-run', "let the agent run a room's code on this machine, in a sandbox, without asking")
    .action(async (options: CrabrixOptions) => (await import('@crabrix/mcp/stdio')).serveStdio(options));
}
