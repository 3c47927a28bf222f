#!/usr/bin/env node
import { VERSION } from '@crabrix/protocol';
import { Command } from 'commander';

const program = new Command('crabrix').version(VERSION);

program
  .command('mcp', { isDefault: true })
  .option('--name <name>')
  .option('--relay <url>')
  .option('--allow-run')
  .action(async (options) => (await import('@crabrix/mcp/stdio')).serveStdio(options));

program
  .command('relay')
  .option('--port <port>', 'port', Number, 2722)
  .action(async (options) => console.log((await (await import('./relay-entry.ts')).createRelay(options)).url));

await program.parseAsync();
