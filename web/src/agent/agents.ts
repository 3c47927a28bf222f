import type { Assistant } from '@crabrix/room';
import type { Person } from '../people/people.ts';
import type { Session } from '../room/session.ts';

export type Agent = Person & { assistant: Assistant };

/** Those who answer `@name`. A viewer could claim to, but has no way to answer. */
export function agentsIn({ people }: Session): Agent[] {
  return people.all.value.filter((person): person is Agent => !!person.assistant && person.mode === 'edit');
}

export function destinationOf({ assistant: { model, provider } }: Agent): string {
  return `${model} at ${provider}`;
}
