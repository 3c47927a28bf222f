import { CrabrixError } from '@crabrix/protocol/errors';
import type { Crabrix } from '@crabrix/sdk';
import { lines, UNTRUSTED_NOTICE, untrusted } from './text.ts';
import type { CallContext } from './tool.ts';
import { TOOLS } from './tools/index.ts';

/** Either part is enough to go on, since hosts show one or the other. */
export interface ToolReply {
  isError: boolean;
  structuredContent: Record<string, unknown>;
  text(): string;
}

/** Next steps that a model can follow only if they name the tool. */
const TOOL_ACTIONS: Partial<Record<CrabrixError['code'], string>> = {
  NOT_CONNECTED: 'Call crabrix_connect with a link, or crabrix_create.',
  ROOM_EXPIRED: 'If you were in the room, call crabrix_snapshot, then crabrix_create with its files.',
  RUNTIME_GRANT_REQUIRED: 'Call crabrix_runtime_request for this target and operation, then start again.',
  RUNTIME_UNAVAILABLE: 'Call crabrix_runtime_clients and choose another target.',
};

/** Text stays plain at any depth, since a model copies its next `oldText` from it. */
function detailRows(name: string, value: unknown): string[] {
  if (typeof value === 'string') return [`${name}:${value.includes('\n') ? '\n' : ' '}${value}`];
  if (value?.constructor !== Object) return value === undefined ? [] : [`${name}: ${JSON.stringify(value)}`];
  return Object.entries(value).flatMap(([part, inner]) => detailRows(`${name}.${part}`, inner));
}

export function refusal(cause: unknown, actions = TOOL_ACTIONS): ToolReply {
  const error = CrabrixError.from(cause).toJSON();
  const isUsualStep = error.action === new CrabrixError(error.code, '').action;
  if (isUsualStep) error.action = actions[error.code] ?? error.action;
  const { revision, ...details } = error.details ?? {};
  const rows = Object.entries(details).flatMap(([name, value]) => detailRows(name, value));
  return {
    isError: true,
    structuredContent: {
      ok: false,
      error,
      requestId: crypto.randomUUID(),
      ...(rows.length > 0 && { notice: UNTRUSTED_NOTICE }),
    },
    text: () =>
      lines(
        `${error.code}: ${error.message}`,
        typeof revision === 'string' && `current revision ${revision}`,
        `Next: ${error.action}`,
        rows.length > 0 && untrusted(lines(...rows)),
      ),
  };
}

/** Runs one tool. It never throws: every failure is a refusal with a code and a next step. */
export async function callTool(
  crabrix: Crabrix,
  name: string,
  input: unknown,
  context: CallContext = {},
): Promise<ToolReply> {
  try {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    if (!tool) {
      throw new CrabrixError('INVALID_ARGUMENT', 'There is no tool of that name.', {
        action: `Use one of: ${TOOLS.map((known) => known.name).join(', ')}.`,
      });
    }
    const { result, text } = await tool.call(crabrix, input, { brief: true, ...context });
    const { warning } = crabrix;
    const { notice, action, ...rest } = result as { notice?: string; action?: string };
    const notices = [notice && `Tell the user: ${notice}`, tool.untrusted && UNTRUSTED_NOTICE].filter(Boolean);
    return {
      isError: false,
      structuredContent: {
        // These keys first, since a host may cut the rest.
        ...('revision' in result && { revision: result.revision }),
        ...(warning && { warning }),
        ...(notices.length > 0 && { notice: notices.join(' ') }),
        ...(action !== undefined && { action }),
        ...rest,
      },
      // After the first line, which holds the revision, and before anything that a host might cut.
      text: () => (warning ? text().replace(/$/m, () => `\nWarning: ${warning}`) : text()),
    };
  } catch (error) {
    return refusal(error);
  }
}
