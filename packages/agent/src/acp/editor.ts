import type {
  AgentContext,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallContent,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk/unstable';
import { REQUEST_MS } from '@crabrix/runtime/limits';

export type Answer = 'yes' | 'no' | 'none';

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

/** Editors draw Markdown. The fence is longer than any in the text, so that text stays text. */
export function codeContent(code: string, language = ''): ToolCallContent {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return textContent(`${fence}${language}\n${code.replace(/\n$/, '')}\n${fence}`);
}

/** The editor, as one conversation speaks to it. */
export class Editor {
  constructor(
    private readonly client: AgentContext,
    private readonly sessionId: string,
  ) {}

  /** Updates go out in order. One fails only when the editor has gone, which ends the process anyway. */
  update(update: SessionUpdate): void {
    this.client.notify('session/update', { sessionId: this.sessionId, update }).catch(() => {});
  }

  say(text: string, as: 'agent_message' | 'agent_thought' | 'user_message' = 'agent_message'): void {
    this.update({ sessionUpdate: `${as}_chunk`, content: { type: 'text', text } });
  }

  /** Only the choice of `yes` is a yes: an error, a cancelled turn and five minutes of silence are `none`. */
  async permit(toolCall: ToolCallUpdate, names: { yes: string; no: string }, stop: AbortSignal): Promise<Answer> {
    if (stop.aborted) return 'none';
    const options = [
      { optionId: 'yes', name: names.yes, kind: 'allow_once' as const },
      { optionId: 'no', name: names.no, kind: 'reject_once' as const },
    ];
    const over = new AbortController();
    const giveUp = (): void => over.abort();
    const timer = setTimeout(giveUp, REQUEST_MS);
    stop.addEventListener('abort', giveUp);
    const request = { sessionId: this.sessionId, toolCall, options };
    const answer = await new Promise<Answer>((resolve) => {
      over.signal.addEventListener('abort', () => resolve('none'));
      this.client
        .request<RequestPermissionResponse>('session/request_permission', request, { cancellationSignal: over.signal })
        .then(({ outcome }) => {
          const choice = outcome.outcome === 'selected' && outcome.optionId;
          resolve(choice === 'yes' || choice === 'no' ? choice : 'none');
        })
        .catch(() => resolve('none'));
    });
    clearTimeout(timer);
    stop.removeEventListener('abort', giveUp);
    return answer;
  }
}
