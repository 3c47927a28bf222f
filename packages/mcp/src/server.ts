import { VERSION } from '@crabrix/protocol/version';
import { LISTING } from '@crabrix/tools/listing';
import { unwrapJson } from '@crabrix/tools/text';
import {
  type CallToolResult,
  type InputRequiredResult,
  type McpRequestContext,
  Server,
  type Tool,
} from '@modelcontextprotocol/server';
import { INSTRUCTIONS } from './instructions.ts';
import type { Participant } from './participant.ts';
import { personByRequest, personByRetry } from './person.ts';

/** The SDK wants a server for each connection, and under revision 2026-07-28 for each HTTP request. */
export function serverFor(participant: Participant, { era }: McpRequestContext): Server {
  const server = new Server(
    { name: 'crabrix', version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );

  server.setRequestHandler('tools/list', () => ({ tools: LISTING as Tool[] }));

  // Some hosts send `arguments` as null or as JSON in a string, which the SDK would refuse.
  server.use('tools/call', (request, context, next) => {
    const given = unwrapJson(request.params?.arguments ?? {});
    return next({ ...request, params: { ...request.params, arguments: given } }, context);
  });

  server.setRequestHandler('tools/call', ({ params }, context) => {
    const interrupted = new AbortController();
    return new Promise<CallToolResult | InputRequiredResult>((resolve, reject) => {
      const interrupt = (question: InputRequiredResult): void => {
        resolve(question);
        interrupted.abort();
      };
      const person = era === 'modern' ? personByRetry(context, interrupt) : personByRequest(server, context);
      const { signal: cancelled } = context.mcpReq;
      const signal = person.answersLater ? cancelled : AbortSignal.any([cancelled, interrupted.signal]);
      participant
        .call(params.name, params.arguments ?? {}, person, signal)
        .then(({ isError, structuredContent, text }) =>
          resolve({ content: [{ type: 'text', text: text() }], structuredContent, ...(isError && { isError }) }),
        )
        .catch(reject);
    });
  });
  return server;
}
