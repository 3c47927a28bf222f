import type { Command } from 'commander';

export function addRelay(program: Command): void {
  program
    .command('relay')
    .description('run a relay with the playground')
    .option('--port <port>', 'the port; 0 picks a free one', Number, 2722)
    .action(async (options) => console.log((await (await import('./relay-entry.ts')).createRelay(options)).url));
}
