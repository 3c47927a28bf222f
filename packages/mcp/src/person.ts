import { REQUEST_MS } from '@crabrix/runtime/limits';
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';

/** `unasked`: no person's answer came back. */
export type Answer = 'yes' | 'no' | 'unasked';

/** The person behind one tool call, reached through their host. */
export interface Person {
  /** Whether the host says that it can show a form. */
  readonly canBeAsked: boolean;
  /** Whether a question outlives the call that put it. If not, the host repeats the call with the answer. */
  readonly answersLater: boolean;
  ask(message: string, signal: AbortSignal): Promise<Answer>;
}

/** Others' text for a question: nothing in it is hidden, or moves what follows. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{C}\p{Zl}\p{Zp}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`);
}

/** Some hosts accept a form that has no required field by themselves. A default would let them do that again. */
function form(message: string): ElicitRequestFormParams {
  const allow = { type: 'boolean', title: 'Allow this' } as const;
  return { mode: 'form', message, requestedSchema: { type: 'object', properties: { allow }, required: ['allow'] } };
}

function answerOf({ action, content }: { action: string; content?: Record<string, unknown> }): Answer {
  if (action === 'decline') return 'no';
  if (action !== 'accept' || typeof content?.allow !== 'boolean') return 'unasked';
  return content.allow ? 'yes' : 'no';
}

/** A host that names no mode means forms. */
function showsForms({ elicitation }: ClientCapabilities = {}): boolean {
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

/** Up to revision 2025-11-25, the server sends the host a request of its own. */
export function personByRequest(server: Server, { mcpReq }: ServerContext): Person {
  return {
    canBeAsked: showsForms(server.getClientCapabilities()),
    answersLater: true,
    ask: (message, signal) =>
      mcpReq
        .send({ method: 'elicitation/create', params: form(message) }, { signal, timeout: REQUEST_MS })
        .then(answerOf, () => 'unasked'),
  };
}

/** From revision 2026-07-28, the question is the call's result: `interrupt` ends the call with it. */
export function personByRetry({ mcpReq }: ServerContext, interrupt: (result: InputRequiredResult) => void): Person {
  const envelope: Record<string, unknown> = mcpReq.envelope ?? {};
  return {
    canBeAsked: showsForms(envelope[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities | undefined),
    answersLater: false,
    async ask(message) {
      // Not imported, since loading it would slow every start.
      const { createHash } = process.getBuiltinModule('node:crypto');
      // An answer counts only for the very words that were shown.
      const key = createHash('sha256').update(message).digest('hex').slice(0, 32);
      const response = inputResponse(mcpReq.inputResponses, key);
      if (response.kind === 'elicit') return answerOf(response);
      interrupt(inputRequired({ inputRequests: { [key]: inputRequired.elicit(form(message)) } }));
      return new Promise(() => {});
    },
  };
}
