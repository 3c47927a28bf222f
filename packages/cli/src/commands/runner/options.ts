import { type Command, Option } from 'commander';

/** How this machine runs code. `new Crabrix` and `openEngine` take these as they are. */
export interface EngineOptions {
  engine?: 'wasm' | 'native';
  sandbox?: boolean;
  allowGit?: boolean;
}

export function addEngineOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--engine <engine>', 'default: native where its sandbox works, else wasm').choices(['wasm', 'native']),
    )
    .option('--no-sandbox', "run Cargo unconfined: the room's code can then do whatever you can")
    .option('--allow-git', 'let a project fetch dependencies from public Git repositories');
}

/** What a command offers to a room's editors. */
export interface OfferOptions extends EngineOptions {
  allow?: string;
  analyze?: boolean;
}

export function addOfferOptions(command: Command): Command {
  return addEngineOptions(command)
    .option('--allow <fingerprint>', 'approve this one controller in advance, until you revoke it')
    .option('--analyze', "let every editor use this machine's rust-analyzer, which runs build scripts in the sandbox");
}
