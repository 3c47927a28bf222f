import { count } from '../wording.ts';
import type { Person } from './people.ts';

/** The room's changes that have not reached someone's folder, so that nobody waits for them in vain. */
export function HeldChanges({ people }: { people: readonly Person[] }) {
  const notes = people.flatMap(({ id, name, folder }) => {
    if (!folder?.count) return [];
    const more = folder.count - folder.held.length;
    return (
      <details key={id} class="note warning" open={folder.count <= 3}>
        <summary>
          {count(folder.count, 'change')} waiting for {name} to accept
        </summary>
        <ul aria-label={`Held from ${name}'s folder`}>
          {folder.held.map(({ path, reason }) => (
            <li key={path}>
              <code>{path}</code> {reason}
            </li>
          ))}
          {more > 0 && <li>and {more} more</li>}
        </ul>
      </details>
    );
  });
  return notes.length > 0 ? <div class="held">{notes}</div> : null;
}
