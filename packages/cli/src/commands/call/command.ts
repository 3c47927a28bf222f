import type { Command } from 'commander';
import { LINK_HELP } from '../../terminal/input.ts';
import { addEngineOptions } from '../runner/options.ts';
import type { CallOptions } from './run.ts';

const EPILOGUE = `
Exit status: 0 when the tool succeeds, 1 for wrong usage, 2 when the tool refuses.

Examples:
  crabrix call read_file '{"path": "src/main.rs"}' --link - < link.txt
  crabrix call runtime_start '{"target": "self", "operation": "test", "sourceRevision": "latest"}' --allow-run`;

export function addCall(program: Command): void {
  addEngineOptions(program.command('call'))
    .description('call one MCP tool and print its result as one line of JSON')
    .argument('<tool>', 'with or without the prefix crabrix_; docs/tools.md describes each')
    .argument('[json]', 'the arguments, as a JSON object; "-" reads them from stdin')
    .option('--link <link>', LINK_HELP)
    .option('--name <name>', 'what others in the room see you as', 'Command line')
    .option('--relay <url>', 'where the create tool makes its room')
    .option('--allow-run', "allow running the room's code on this machine, in a sandbox")
    .addHelpText('after', EPILOGUE)
    .action(async (tool: string, json: string | undefined, options: CallOptions, command: Command) =>
      (await import('./run.ts')).call(tool, json, options, (problem) => command.error(`error: ${problem}`)),
    );
}
