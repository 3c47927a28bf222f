import type { Explanation } from './explanation.ts';
import { HOME } from './relay.ts';
import { Logo } from './ui/logo.tsx';

export function DeadEnd({ explanation: { title, cause, next, retry, hopeless } }: { explanation: Explanation }) {
  return (
    <main class="centered">
      <Logo />
      <h1>{title}</h1>
      <p>{cause}</p>
      <p class="muted">{next}</p>
      <div class="actions">
        {retry && (
          <button type="button" class="button primary" onClick={() => location.reload()}>
            Try again
          </button>
        )}
        {!hopeless && (
          <a class={retry ? 'button' : 'button primary'} href={HOME}>
            Start a new room
          </a>
        )}
      </div>
    </main>
  );
}
