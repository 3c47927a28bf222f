import type { ViewChange } from '@crabrix/project';

/** Whether a commit can still be shown and undone. */
export function hasVersions(changes: ViewChange[]): boolean {
  return changes.some(({ before, after }) => before ?? after);
}

/**
 * A commit's event keeps each of its files whole, as it was, so a list of them grows by a file's size at every save.
 * The function takes events from the newest back, and gives them without those versions once `maxBytes` are kept.
 */
export function limitVersions(
  maxBytes: number,
): <Event extends object>(event: Event & { changes?: ViewChange[] }) => Event {
  let kept = 0;
  return (event) => {
    const { changes } = event;
    if (!changes || !hasVersions(changes)) return event;
    if (kept >= maxBytes) return { ...event, changes: changes.map(({ before, after, ...change }) => change) };
    for (const { before } of changes) kept += before?.bytes ?? 0;
    return event;
  };
}
