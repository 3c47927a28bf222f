import { type Command, Option } from 'commander';
import { port } from '../../terminal/numbers.ts';
import { addPublicOptions } from '../../tunnel/options.ts';
import { LIMIT_SETTINGS } from './limits.ts';
import type { RelayFlags } from './settings.ts';

const EPILOGUE = `
Each limit is also a variable: --max-editors is CRABRIX_MAX_EDITORS. Sizes may end in KiB, MiB or GiB.
The URL goes to stdout and the log, as JSON lines, to stderr. docs/hosting.md shows how to put a relay on the internet.`;

function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`CRABRIX_${option.name().replaceAll('-', '_').toUpperCase()}`);
}

export function addRelay(program: Command): void {
  const relay = program
    .command('relay')
    .description('run a relay with the playground; prints its URL once it answers')
    .addOption(setting('--host <address>', 'where to listen (default: 127.0.0.1)'))
    .option('--port <port>', '0 picks a free one (default: CRABRIX_PORT, else 2722)', port)
    .addOption(setting('--public-url <url>', 'the address in links, behind a proxy or tunnel; it may have a path'))
    .addOption(setting('--trust-proxy [list]', 'believe X-Forwarded-For from whoever connects, or from these subnets'))
    .addOption(setting('--tls-cert <file>', 'a PEM certificate chain; SIGHUP reads it again'))
    .addOption(setting('--tls-key <file>', 'its PEM key'))
    .addOption(setting('--create-token-file <file>', 'only holders of the token in this file can create rooms'))
    .addOption(setting('--store <url>', 'keep rooms in Valkey or Redis, shared with other relays'))
    .addOption(setting('--metrics-port <port>', 'serve Prometheus metrics on this port').argParser(port))
    .addOption(setting('--metrics-host <address>', 'where metrics listen (default: 127.0.0.1)'))
    .option('-d, --detach', 'run in the background')
    .addHelpText('after', EPILOGUE)
    .action(async (flags: RelayFlags) => (await import('./start.ts')).start(flags));

  addPublicOptions(relay).optionsGroup('Limits:');
  for (const { flag, isSize, meaning, byDefault } of LIMIT_SETTINGS) {
    relay.option(`${flag} <${isSize ? 'size' : 'n'}>`, `${meaning} (default: ${byDefault})`);
  }

  const ofOneRelay = (name: string, description: string): Command =>
    relay
      .command(name)
      .description(description)
      .option('--port <port>', "the relay's port (default: the local relay's)", port);
  const portOf = (flags: { port?: number }): number | undefined => flags.port ?? relay.opts<RelayFlags>().port;

  ofOneRelay('status', 'say whether a relay runs on this machine; exits with 3 if none does')
    .option('--json', 'print one line of JSON')
    .action(async (flags) => (await import('./status.ts')).status(portOf(flags), flags.json));
  ofOneRelay('stop', 'stop a relay that you started, or that was started for you').action(async (flags) =>
    (await import('./status.ts')).stop(portOf(flags)),
  );
  relay
    .command('fetch-toolchain')
    .description('download the Rust toolchain that pages run, so that no visitor waits for it')
    .action(async () => console.log(await (await import('@crabrix/engine/toolchain')).fetchToolchain()));
}
