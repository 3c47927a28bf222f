import { type Command, InvalidArgumentError, Option } from 'commander';
import { addPublicOptions, type PublicOptions } from '../../tunnel/options.ts';

export interface SelectionOptions {
  exclude?: string[];
  sourceOnly?: boolean;
}

export interface ShareOptions extends SelectionOptions, PublicOptions {
  minutes?: number;
  name?: string;
  entry?: string;
  relay?: string;
  qr: 'edit' | 'view' | 'none';
  dryRun?: boolean;
  json?: boolean;
}

function minutes(value: string): number {
  if (/^\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError('Give a whole number of minutes.');
}

const append = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addSelectionOptions(command: Command): Command {
  return command
    .option('--exclude <pattern>', 'leave out what this .gitignore pattern matches; repeatable', append)
    .option('--source-only', 'share only Rust files and Cargo.toml');
}

export function addShareOptions(command: Command, defaultMinutes: number): Command {
  command
    .argument('[dir]', 'a Cargo project, or any folder of Rust files', '.')
    .option('--minutes <n>', `the room's lifetime (default: ${defaultMinutes})`, minutes)
    .option('--name <name>', "the room's name (default: the package's, else the folder's)")
    .option('--entry <path>', 'the crate root, relative to the folder');
  return addPublicOptions(addSelectionOptions(command))
    .option('--relay <url>', 'where to make the room (default: CRABRIX_RELAY, else the local relay)')
    .addOption(
      new Option('--qr <link>', 'the link to show as a QR code on a terminal')
        .choices(['edit', 'view', 'none'])
        .default('edit'),
    )
    .option('--dry-run', 'list what would be shared, and make no room')
    .option('--json', 'print one line of JSON, with the creator key');
}
