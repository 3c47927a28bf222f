import type { Command } from 'commander';
import { addEndpointOptions } from '../agent/options.ts';
import type { DoctorOptions } from './run.ts';

export function addDoctor(program: Command): void {
  addEndpointOptions(program.command('doctor'), false)
    .description('check this installation and the way to a relay, and to a model if one is named; changes nothing')
    .option('--relay <url>', 'the relay to check (default: CRABRIX_RELAY, else the local relay)')
    .option('--link <link>', 'check the relay that a link names; "-" reads it from stdin')
    .option('--json', 'print one line of JSON')
    .action(async (options: DoctorOptions) => {
      await (await import('./run.ts')).diagnose(options);
      // A name lookup that never answers cannot be cancelled, and would keep the process.
      process.stdout.write('', () => process.exit());
    });
}
