import type { Command } from 'commander';
import type { DoctorOptions } from './run.ts';

export function addDoctor(program: Command): void {
  program
    .command('doctor')
    .description('check this installation and the way to a relay; changes nothing')
    .option('--relay <url>', 'the relay to check (default: CRABRIX_RELAY, else the local relay)')
    .option('--link <link>', 'check the relay that a link names; "-" reads it from stdin')
    .option('--json', 'print one line of JSON')
    .action(async (options: DoctorOptions) => {
      await (await import('./run.ts')).diagnose(options);
      // A name lookup that never answers cannot be cancelled, and would keep the process.
      process.stdout.write('', () => process.exit());
    });
}
