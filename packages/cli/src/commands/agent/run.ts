import { RoomAgent } from '@crabrix/agent';
import { CrabrixError, parseLink } from '@crabrix/protocol';
import { Crabrix } from '@crabrix/sdk';
import { readLink } from '../../terminal/input.ts';
import { note } from '../../terminal/output.ts';
import type { EngineOptions } from '../runner/options.ts';
import { openModel } from './model.ts';
import type { ModelOptions } from './options.ts';

export interface AgentOptions extends ModelOptions, EngineOptions {
  name: string;
  allowRun?: boolean;
}

/** Resolves when the owner quits or the room is over, and rejects if the agent is put out of it. */
function untilOver(crabrix: Crabrix): Promise<void> {
  return new Promise((resolve, reject) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => resolve());
    crabrix.on('ended', ({ error }) => {
      if (error.code !== 'ROOM_EXPIRED') return reject(error);
      note(error.message);
      resolve();
    });
  });
}

export async function attend(argument: string | undefined, options: AgentOptions): Promise<void> {
  const { name, allowRun = false, engine, allowGit, sandbox } = options;
  if (sandbox === false) {
    throw new CrabrixError('INVALID_ARGUMENT', 'Any editor can make the agent run code, so it needs a sandbox.', {
      action: 'Leave out --no-sandbox. The agent can also ask a `crabrix runner`, whose person approves each grant.',
    });
  }
  const { link } = await readLink(argument);
  if (parseLink(link).mode !== 'edit') {
    throw new CrabrixError('READ_ONLY', 'An agent needs an edit link.', { action: 'Ask for the edit link.' });
  }
  const model = openModel(options);
  const crabrix = new Crabrix({ name, allowRun, engine, allowGit });
  try {
    const room = await crabrix.connect(link);
    const { clients = [] } = allowRun ? await crabrix.runtimeClients() : {};
    const own = clients.find(({ fingerprint }) => fingerprint === 'self');
    const over = untilOver(crabrix);
    const agent = new RoomAgent(crabrix, model, { canRun: allowRun, log: note });
    const joined = agent.start().then(() => {
      note(`In "${room.name}" as @${agent.name}. Ctrl-C leaves.`);
      note(`What it reads goes to ${options.model} at ${model.settings.endpoint.provider}.`);
      note(`Every editor can spend its ${options.maxTokens} tokens (--max-tokens).`);
      if (own) note(`--allow-run covers every editor: each can have code run here, in the ${own.engine} sandbox.`);
      if (own?.fallback) note(own.fallback);
    });
    await Promise.all([joined, over]);
  } finally {
    crabrix.close();
    await model.close();
  }
}
