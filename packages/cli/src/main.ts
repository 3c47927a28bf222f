import { VERSION, withoutSecrets } from '@crabrix/protocol';
import { Command } from 'commander';
import { addAcp } from './commands/acp/command.ts';
import { addAgent } from './commands/agent/command.ts';
import { addCall } from './commands/call/command.ts';
import { addDiff } from './commands/diff/command.ts';
import { addDoctor } from './commands/doctor/command.ts';
import { addMcp } from './commands/mcp/command.ts';
import { addJoin, addPair } from './commands/pair/command.ts';
import { addRelay } from './commands/relay/command.ts';
import { addRunner } from './commands/runner/command.ts';
import { addSave } from './commands/save/command.ts';
import { addShare } from './commands/share/command.ts';
import { printFailure } from './terminal/failure.ts';
import { printable } from './terminal/output.ts';

const EPILOGUE = `
With no command, crabrix is the MCP server.

Environment:
  CRABRIX_RELAY          where new rooms are made (default: a relay on this machine)
  CRABRIX_CREATE_TOKEN   for a relay that asks for one
  CRABRIX_TUNNEL         the command that --public uses in place of cloudflared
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
addPair(program);
addJoin(program);
addShare(program);
addSave(program);
addDiff(program);
addRunner(program);
addAgent(program);
addAcp(program);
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
