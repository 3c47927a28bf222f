import { Bug, FlaskConical, type LucideIcon, Play, Square } from 'lucide-preact';
import { useRef } from 'preact/hooks';
import { SHORTCUTS } from '../room/shortcuts.ts';
import type { Runner } from './runner.ts';

const DOUBLE_TAP = { ms: 500, px: 24 };

/** Drawn at once, and enabled when the runner has loaded. */
export function RunControls({ runner }: { runner: Runner | undefined }) {
  const last = useRef<{ deed: string; event: MouseEvent }>(undefined);
  // On a phone Run and Stop take each other's place, where the second half of a double tap would land.
  const press = (deed: string, event: MouseEvent, run: () => unknown): void => {
    const before = last.current;
    const isDouble =
      before &&
      event.detail > 0 &&
      event.timeStamp - before.event.timeStamp < DOUBLE_TAP.ms &&
      Math.hypot(event.clientX - before.event.clientX, event.clientY - before.event.clientY) < DOUBLE_TAP.px;
    if (isDouble && before.deed !== deed) return;
    last.current = { deed, event };
    run();
  };
  const control = (deed: 'Run' | 'Test' | 'Debug' | 'Stop', Icon: LucideIcon, enabled: boolean, run: () => unknown) => (
    <button
      type="button"
      class={deed === 'Run' ? 'button primary' : `button ${deed.toLowerCase()}`}
      aria-label={deed}
      title={`${deed} (${SHORTCUTS[deed]})`}
      disabled={!enabled}
      onClick={(event) => press(deed, event, run)}
    >
      <Icon />
      <span>{deed}</span>
    </button>
  );
  const isBusy = !!runner?.isBusy.value;
  return (
    <div class={isBusy ? 'run-controls busy' : 'run-controls'}>
      {control('Run', Play, !!runner, () => runner?.start({ operation: 'run' }))}
      {control('Test', FlaskConical, !!runner, () => runner?.start({ operation: 'test' }))}
      {control('Debug', Bug, !!runner, () => runner?.start({ operation: 'debug' }))}
      {control('Stop', Square, isBusy, () => runner?.stop())}
    </div>
  );
}
