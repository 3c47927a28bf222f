import type { ProjectView } from '@crabrix/project';
import { ArrowDownToDot, ArrowUpFromDot, type LucideIcon, RedoDot, StepForward } from 'lucide-preact';
import { type Deed, SHORTCUTS } from '../../room/shortcuts.ts';
import { IconButton } from '../../ui/icon-button.tsx';
import { baseName } from '../../wording.ts';
import type { Runner } from '../runner.ts';

export const STEPS: [Deed, LucideIcon, Parameters<Runner['step']>[0]][] = [
  ['Continue', StepForward, 'continue'],
  ['Step over', RedoDot, 'over'],
  ['Step into', ArrowDownToDot, 'into'],
  ['Step out', ArrowUpFromDot, 'out'],
];

export function Steps({ runner }: { runner: Runner }) {
  return (
    <div class="steps">
      {STEPS.map(([deed, icon, mode]) => (
        <IconButton key={deed} icon={icon} label={deed} shortcut={SHORTCUTS[deed]} onClick={() => runner.step(mode)} />
      ))}
    </div>
  );
}

export function Inspector({ runner, source }: { runner: Runner; source: ProjectView }) {
  const pause = runner.progress.value?.pause;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="inspector" aria-label="Debugger" tabIndex={0}>
      <h2>Locals</h2>
      {pause?.locals.length === 0 && <p class="muted">None yet.</p>}
      <ul aria-label="Locals">
        {pause?.locals.map(({ name, type, value }) => (
          <li key={name}>
            <b>{name}</b>
            <span class="muted">: {type} = </span>
            {value}
          </li>
        ))}
      </ul>
      <h2>Call stack</h2>
      <ul aria-label="Call stack">
        {pause?.frames.map(({ name, path, line }, depth) => (
          <li key={depth}>
            {name}{' '}
            <button type="button" class="link" onClick={() => runner.goTo(source, { path, line })}>
              {baseName(path)}:{line}
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
