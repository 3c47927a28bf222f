import { REQUEST_MS } from '@crabrix/runtime/limits';
import type { CrabrixOptions } from '@crabrix/sdk';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';

/** Asks the MCP host's person about running code, if that host can ask. The question holds no participant's words. */
export function elicitor(server: Server): CrabrixOptions['approveRun'] {
  if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
  return async ({ operations, engine, minutes, signal }) => {
    const message =
      `Allow the agent to ${operations.join(', ')} this Crabrix room's Rust code on your machine for ${minutes} minutes? ` +
      `Anyone with the room's edit link can change that code. It runs in a sandbox (${engine}), ` +
      'without your files, environment or network.';
    const requestedSchema = { type: 'object', properties: {} } as const;
    const { action } = await server.elicitInput({ message, requestedSchema }, { signal, timeout: REQUEST_MS });
    return action === 'accept';
  };
}
