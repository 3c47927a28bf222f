import type { Session } from '../room/session.ts';
import { report } from '../ui/toasts.tsx';
import { type Agent, agentsIn, destinationOf } from './agents.ts';

function AgentState({ session, agent }: { session: Session; agent: Agent }) {
  const { name, assistant } = agent;
  const stop = (): void => void session.people.outgoing.send(`@${name} stop`).catch(report);
  return (
    <div class="agent-state" data-busy={!!assistant.doing || undefined}>
      <p>
        <span role="status" aria-label={`What ${name} is doing`}>
          <b>@{name}</b> {assistant.doing ? `${assistant.doing}…` : 'is waiting to be asked.'}
        </span>
        <small>What it reads goes to {destinationOf(agent)}.</small>
      </p>
      {assistant.doing && session.canEdit.value && (
        <button type="button" class="button small" aria-label={`Stop ${name}`} onClick={stop}>
          Stop
        </button>
      )}
    </div>
  );
}

export function AgentStates({ session }: { session: Session }) {
  return (
    <>
      {agentsIn(session).map((agent) => (
        <AgentState key={agent.id} session={session} agent={agent} />
      ))}
    </>
  );
}
