import { withoutSecrets } from '@crabrix/protocol';
import type { Crabrix, JobSummary, Status } from '@crabrix/sdk';
import { callTool, inputSchema, refusal, repair, runToEnd, TOOLS, type Tool, type ToolReply } from '@crabrix/tools';
import type { ModelRequest } from '../model/client.ts';

type Input = Record<string, unknown>;

/** Named one by one, so that a new tool is not the agent's until someone decides it. None enters or leaves a room. */
const ALLOWED = [
  'status',
  'search',
  'read_file',
  'snapshot',
  'apply_changes',
  'select',
  'plan_changes',
  'apply_operations',
  'runtime_clients',
  'runtime_request',
  'runtime_start',
  'runtime_inspect',
  'runtime_control',
].map((name) => `crabrix_${name}`);

const AGENT_TOOLS = TOOLS.filter(({ name }) => ALLOWED.includes(name));

export const TOOL_DEFINITIONS: ModelRequest['tools'] = AGENT_TOOLS.map(({ name, description, input }) => ({
  type: 'function',
  function: { name, description, parameters: inputSchema(input) },
}));

export interface ToolResult {
  text: string;
  failed: boolean;
}

/** The model gets no link that was pasted into the chat, and nothing that a viewer wrote: not even a name. */
function forModel(result: object): object {
  if (!('participants' in result)) return result;
  const status = result as Status;
  const participants = status.participants.filter(({ mode }) => mode === 'edit');
  const isEditor = (name: string): boolean => participants.some((editor) => editor.name === name);
  return {
    ...status,
    participants,
    selections: status.selections.filter(({ name }) => isEditor(name)),
    events: status.events
      .filter(({ kind }) => kind === 'edit' || kind === 'message')
      .map((event) => (event.kind === 'message' ? { ...event, text: withoutSecrets(event.text) } : event)),
  };
}

/** The tools as the agent uses them during one request. */
export class Toolbox {
  readonly #jobs = new Set<string>();

  constructor(
    private readonly crabrix: Crabrix,
    private readonly signal: AbortSignal,
  ) {}

  /** The arguments as the tool will get them. An edit always merges, since people type meanwhile. */
  static prepare(name: string, given: Input): Input {
    const { input } = AGENT_TOOLS.find((tool) => tool.name === name) as Tool;
    return { ...(repair(input, given) as Input), ...('merge' in input.shape && { merge: true }) };
  }

  /** `onWait` is called when a person has to allow a run first. */
  async call(name: string, input: Input, onWait?: () => void): Promise<ToolReply> {
    const context = { signal: this.signal, amend: forModel };
    const onJob = (job: string): void => void this.#jobs.add(job);
    // Each turn costs the owner the whole context, so the model is not woken just to wait again.
    const reply =
      name === 'crabrix_runtime_start'
        ? runToEnd(this.crabrix, input, { ...context, onWait, onJob, mayInteract: true })
        : callTool(this.crabrix, name, input, context);
    return reply.catch(refusal);
  }

  /** No job outlives its request. */
  async close(): Promise<void> {
    const stop = (job: string): Promise<JobSummary> => this.crabrix.control(undefined, undefined, job, 'stop');
    await Promise.allSettled([...this.#jobs].map(stop));
  }
}
