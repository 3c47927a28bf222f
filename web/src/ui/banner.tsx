import type { LucideIcon } from 'lucide-preact';
import type { ComponentChildren } from 'preact';

interface Props {
  tone: 'info' | 'warning' | 'problem';
  icon: LucideIcon;
  children: ComponentChildren;
  actions?: Record<string, (() => void) | false>;
}

export function Banner({ tone, icon: Icon, children, actions = {} }: Props) {
  return (
    <div class={`banner ${tone}`}>
      <Icon />
      <p role="status">{children}</p>
      <div class="actions">
        {Object.entries(actions).map(
          ([label, run]) =>
            run && (
              <button key={label} type="button" class="button small" onClick={run}>
                {label}
              </button>
            ),
        )}
      </div>
    </div>
  );
}
