import type { Collected } from '@crabrix/project/folder';

const MAX_LISTED = 100;

export function Skipped({ skipped }: Pick<Collected, 'skipped'>) {
  if (skipped.length === 0) return null;
  return (
    <>
      <p>These are left out, and stay on your device:</p>
      <ul class="skipped" aria-label="Left out">
        {skipped.slice(0, MAX_LISTED).map(({ path, reason }) => (
          <li key={path}>
            <code>{path}</code> <span class="muted">{reason}</span>
          </li>
        ))}
        {skipped.length > MAX_LISTED && <li>and {skipped.length - MAX_LISTED} more</li>}
      </ul>
    </>
  );
}
