import { Bot } from 'lucide-preact';
import type { People, Person } from './people.ts';

export function Avatar({ people, person }: { people: People; person: Person }) {
  const initials = person.name.split(' ', 2).map((word) => [...word][0]);
  return (
    <span class={`avatar ${people.hue(person.id)}`} aria-hidden="true">
      {person.kind === 'agent' ? <Bot /> : initials.join('').toUpperCase()}
    </span>
  );
}
