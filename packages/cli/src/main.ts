import { VERSION, withoutSecrets } from '@crabrix/protocol';
import { Command } from 'commander';
import { addCall } from './call.ts';
import { addDoctor } from './doctor.ts';
import { printFailure } from './failure.ts';
import { addMcp } from './mcp.ts';
import { addRelay } from './relay.ts';
import { addRunner } from './runner.ts';
import { addSave } from './save.ts';
import { addShare } from './share.ts';
import { printable } from './terminal.ts';

const EPILOGUE = `
With no command, crabrix is the MCP server.

Environment:
  CRABRIX_RELAY          where new rooms are made (default: a relay on this machine)
  CRABRIX_CREATE_TOKEN   for a relay that asks for one
  CRABRIX_LINK           the link, when none is given; "-" reads it from stdin
  CRABRIX_CREATOR_KEY    gives a room's creator its rights back
  CRABRIX_ENGINE         wasm or native, for running code on this machine
  CRABRIX_PORT           the local relay's port (default: 2722)
  CRABRIX_HOME           the folder for state and caches
  HTTPS_PROXY, NO_PROXY  honoured, except for loopback`;

const program = new Command('crabrix')
  .description('A temporary, end-to-end encrypted Rust workspace for agents and people.')
  .version(VERSION, '-v, --version')
  .enablePositionalOptions()
  .showHelpAfterError('Next: Add --help to see the usage.')
  .configureOutput({ outputError: (text, write) => write(printable(withoutSecrets(text))) })
  .addHelpText('after', EPILOGUE);

// Each file here only declares its command, and imports what does the work inside the action.
addMcp(program);
addShare(program);
addSave(program);
addRunner(program);
addCall(program);
addDoctor(program);
addRelay(program);

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => error.code === 'EPIPE' || printFailure(error));
process.on('uncaughtException', (error) => {
  printFailure(error);
  process.exit();
});

const args = process.argv.slice(2);
// Options with no command are the MCP server's. A word that is no command stays an error.
if (/^-(?!(h|v|-help|-version)$)/.test(args[0] ?? '')) args.unshift('mcp');
await program.parseAsync(args, { from: 'user' }).catch(printFailure);
