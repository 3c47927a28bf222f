import type { RunApproval } from '@crabrix/sdk';

/** What a person is asked before an agent runs code on their machine. It holds no participant's words. */
export function runQuestion({ operations, engine, sandboxed, minutes }: RunApproval): string {
  return (
    `Allow the agent to ${operations.join(', ')} this Crabrix room's Rust code on your machine for ${minutes} minutes? ` +
    "Anyone with the room's edit link can change that code. " +
    (sandboxed
      ? `It runs in a sandbox (${engine}), without your files, environment or network.`
      : 'It runs with NO sandbox, and can do whatever you can.')
  );
}
