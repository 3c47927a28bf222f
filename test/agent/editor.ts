import { spawn } from 'node:child_process';
import { PassThrough, Readable, Writable } from 'node:stream';
import { client, ndJsonStream, PROTOCOL_VERSION } from '@agentclientprotocol/sdk/unstable';
import { onTestFinished } from 'vitest';
import { environment } from '../support/commands.ts';
import { KEY } from '../support/model.ts';
import { CLI } from '../support/processes.ts';

export interface EditorSetup {
  relay: string;
  model: string;
  home: string;
  flags?: string[];
  /** Stands for the person: the kind of option that they choose. */
  choose?(question: any): string | undefined | Promise<string | undefined>;
  /** Takes what ends the process. By default that is called when the test ends. */
  defer?(end: () => void): void;
}

/** The ACP SDK's own client, with a `crabrix acp` process. */
export async function acpEditor({ relay, model, home, flags = [], choose, defer = onTestFinished }: EditorSetup) {
  const env = environment({ CRABRIX_HOME: home, CRABRIX_ENGINE: 'native', OPENAI_API_KEY: KEY });
  const args = [CLI, 'acp', '--model', 'scripted', '--base-url', model, '--relay', relay, ...flags];
  const child = spawn(process.execPath, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  defer(() => void child.kill('SIGKILL'));
  let stdout = '';
  child.stdout.on('data', (data) => (stdout += data));
  const [updates, questions]: any[][] = [[], []];
  const { agent } = client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates!.push(params.update))
    .onRequest('session/request_permission', async ({ params }) => {
      questions!.push(params);
      const kind = await choose?.(params);
      const optionId = params.options.find((option) => option.kind === kind)?.optionId;
      return { outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } };
    })
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout.pipe(new PassThrough())) as never));
  const greeting = await agent.request('initialize', { protocolVersion: PROTOCOL_VERSION });
  const chunks = (kind: string, from = 0) =>
    updates!
      .slice(from)
      .filter(({ sessionUpdate }) => sessionUpdate === `${kind}_chunk`)
      .map(({ content }) => content.text);
  return {
    child,
    agent,
    greeting,
    updates: updates!,
    questions: questions!,
    chunks,
    stdout: () => stdout,
    open: async (cwd: string) => (await agent.request('session/new', { cwd, mcpServers: [] })).sessionId,
    async prompt(sessionId: string, text: string, ...attached: any[]) {
      const from = updates!.length;
      const prompt = [{ type: 'text', text }, ...attached];
      const { stopReason } = await agent.request('session/prompt', { sessionId, prompt });
      return { stopReason, said: chunks('agent_message', from).join('') };
    },
  };
}
