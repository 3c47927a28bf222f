import type { McpOptions } from '@crabrix/mcp';
import type { Command } from 'commander';
import { port } from '../../terminal/numbers.ts';
import { addPublicOptions } from '../../tunnel/options.ts';
import { addEngineOptions } from '../runner/options.ts';

const HTTP_PORT = 2723;

type McpFlags = McpOptions & { http?: boolean; port?: number; tokenFile?: string };

const addTo = (folder: string, earlier: string[] = []): string[] => [...earlier, folder];

export function addMcp(program: Command): void {
  addEngineOptions(addPublicOptions(program.command('mcp')))
    .description('serve MCP on stdio, or over HTTP')
    .option('--name <name>', 'what others in a room see this agent as')
    .option('--relay <url>', 'where new rooms are made')
    .option('--allow-run', "let the agent run a room's code on this machine, in a sandbox, without asking")
    .option(
      '--allow-folder <dir>',
      'let the agent keep this folder, or one in it, in step with a room; repeatable',
      addTo,
    )
    .option('--http', 'serve Streamable HTTP on loopback, and print its URL')
    .option('--port <port>', `for --http; 0 picks a free one (default: ${HTTP_PORT})`, port)
    .option(
      '--token-file <file>',
      'for --http: the bearer token, made if missing (default: mcp-token-1 in CRABRIX_HOME)',
    )
    .action(async ({ http, port, tokenFile, ...options }: McpFlags, command: Command) => {
      if (http) return (await import('./http.ts')).runHttp(options, port ?? HTTP_PORT, tokenFile);
      if ((port ?? tokenFile) !== undefined) command.error('error: --port and --token-file go with --http');
      return (await import('@crabrix/mcp/stdio')).serveStdio(options);
    });
}
