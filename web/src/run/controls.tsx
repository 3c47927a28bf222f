import { Bug, FlaskConical, type LucideIcon, Play, Square } from 'lucide-preact';
import { SHORTCUTS } from '../room/shortcuts.ts';
import type { Runner } from './runner.ts';

/** Drawn at once, and enabled when the runner has loaded. */
export function RunControls({ runner }: { runner: Runner | undefined }) {
  const control = (deed: 'Run' | 'Test' | 'Debug' | 'Stop', Icon: LucideIcon, enabled: boolean, run: () => unknown) => (
    <button
      type="button"
      class={deed === 'Run' ? 'button primary' : `button ${deed.toLowerCase()}`}
      aria-label={deed}
      title={`${deed} (${SHORTCUTS[deed]})`}
      disabled={!enabled}
      onClick={run}
    >
      <Icon />
      <span>{deed}</span>
    </button>
  );
  const isBusy = !!runner?.isBusy.value;
  return (
    <div class={isBusy ? 'run-controls busy' : 'run-controls'}>
      {control('Run', Play, !!runner, () => runner?.start('run'))}
      {control('Test', FlaskConical, !!runner, () => runner?.start('test'))}
      {control('Debug', Bug, !!runner, () => runner?.start('debug'))}
      {control('Stop', Square, isBusy, () => runner?.stop())}
    </div>
  );
}
