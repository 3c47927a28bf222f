import { DEFAULT_LIMITS } from '@crabrix/protocol';
import type { Command } from 'commander';
import { addShareOptions, type ShareOptions } from './options.ts';

export function addShare(program: Command): void {
  addShareOptions(program.command('share'), DEFAULT_LIMITS.defaultLifetimeMinutes)
    .description('make a room from a copy of a folder; prints the edit link, then the view link')
    .action(async (folder: string, options: ShareOptions) => (await import('./run.ts')).share(folder, options));
}
