import { REQUEST_MS } from '@crabrix/runtime/limits';
import type { CrabrixOptions } from '@crabrix/sdk';
import type { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { ElicitResultSchema } from '@modelcontextprotocol/sdk/types.js';

/** Asks the MCP host's person about running code, if that host can ask. The question holds no participant's words. */
export function elicitor(server: Server): CrabrixOptions['approveRun'] {
  if (!server.getClientCapabilities()?.elicitation?.form) return undefined;
  return async ({ operations, engine, minutes, signal }) => {
    const message =
      `Allow the agent to ${operations.join(', ')} this Crabrix room's Rust code on your machine for ${minutes} minutes? ` +
      `Anyone with the room's edit link can change that code. It runs in a sandbox (${engine}), ` +
      'without your files, environment or network.';
    const params = { mode: 'form', message, requestedSchema: { type: 'object', properties: {} } } as const;
    // Not `elicitInput`: the form has no field to validate, so the bundle leaves that method's validator out.
    const options = { signal, timeout: REQUEST_MS };
    const { action } = await server.request({ method: 'elicitation/create', params }, ElicitResultSchema, options);
    return action === 'accept';
  };
}
