import type { CrabrixOptions } from '@crabrix/sdk';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { note } from '../terminal/output.ts';

export type PublicOptions = Pick<CrabrixOptions, 'public' | 'tunnel'>;

function commandLine(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError('Give a command, such as "ngrok http {port} --log stdout".');
}

export function addPublicOptions(command: Command): Command {
  const tunnel = 'as --public, with a command that forwards to {port} and prints its https address';
  return command
    .option('--public', 'make links that work anywhere, through a tunnel (cloudflared, or CRABRIX_TUNNEL)')
    .addOption(new Option('--tunnel <command>', tunnel).argParser(commandLine).implies({ public: true }))
    .hook('preAction', (self, acting) => {
      const { public: isPublic, dryRun } = self.opts();
      // It may take half a minute. An MCP server opens none before its first room.
      if (self === acting && isPublic && !dryRun && self.name() !== 'mcp' && process.stderr.isTTY)
        note('Opening a tunnel…');
    });
}
