import { type Job, OWN, type Pause } from '@crabrix/runtime';
import { useSignal } from '@preact/signals';
import { ArrowDownToDot, ArrowUpFromDot, type LucideIcon, RedoDot, StepForward } from 'lucide-preact';
import { type Deed, SHORTCUTS } from '../room/shortcuts.ts';
import { IconButton } from '../ui/icon-button.tsx';
import { baseName } from '../wording.ts';
import { outcomeWords } from './outcome.ts';
import type { Runner } from './runner.ts';
import { Transcript } from './transcript.tsx';

const MIN_HEIGHT = 38;
const KEY_STEP = 40;

export const STEPS: [Deed, LucideIcon, Parameters<Runner['step']>[0]][] = [
  ['Continue', StepForward, 'continue'],
  ['Step over', RedoDot, 'over'],
  ['Step into', ArrowDownToDot, 'into'],
  ['Step out', ArrowUpFromDot, 'out'],
];

function stateWords({ operation, progress: { state, outcome, exitCode, pause } }: Job): string {
  if (pause) return `Paused at ${baseName(pause.location.path)}:${pause.location.line}`;
  if (!outcome) return `${state.replace(/^./, (first) => first.toUpperCase())}…`;
  if (operation === 'test' && outcome === 'ok') return 'Tests passed';
  if (operation === 'test' && outcome === 'failed') return 'Tests failed';
  return outcome === 'failed' && exitCode ? `Failed with exit code ${exitCode}` : outcomeWords(outcome);
}

function RunState({ runner }: { runner: Runner }) {
  const [shown, progress] = [runner.shown.value, runner.progress.value];
  const isShown = shown && !runner.asking.value && !runner.problem.value;
  const whose = shown?.requester ? ` · for ${shown.requester}` : shown?.host ? ` · on ${shown.host}’s device` : '';
  return (
    <p class="run-state" role="status" aria-label="Run state" data-outcome={progress?.outcome ?? 'none'}>
      {isShown && (
        <>
          <b>{stateWords(shown.job)}</b>
          {whose}
        </>
      )}
    </p>
  );
}

function TargetChoice({ runner: { hosts, target } }: { runner: Runner }) {
  const isGone = ![OWN, ...hosts.value].some(({ fingerprint }) => fingerprint === target.value);
  if (hosts.value.length === 0 && !isGone) return null;
  return (
    <label class="field inline run-on">
      Run on
      <select
        value={target.value}
        onChange={({ currentTarget }) => {
          target.value = currentTarget.value;
        }}
      >
        <option value={OWN.fingerprint}>This device</option>
        {isGone && <option value={target.value}>Disconnected</option>}
        {hosts.value.map(({ fingerprint, name }) => (
          <option key={fingerprint} value={fingerprint}>
            {name} ({fingerprint.slice(0, 4)})
          </option>
        ))}
      </select>
    </label>
  );
}

function Inspector({ runner, pause }: { runner: Runner; pause: Pause | undefined }) {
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
            <button type="button" class="link" onClick={() => runner.editor.goTo(path, line)}>
              {baseName(path)}:{line}
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** The pane's top edge, to drag or to move with the arrow keys. */
function Splitter({ height, resize }: { height: number; resize(height: number): void }) {
  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label="Height of the output"
      aria-valuenow={height}
      aria-valuemax={innerHeight}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        const bottom = currentTarget.parentElement?.getBoundingClientRect().bottom ?? 0;
        if (currentTarget.hasPointerCapture(pointerId)) resize(bottom - clientY);
      }}
      onKeyDown={({ key }) => resize(height + ({ ArrowUp: KEY_STEP, ArrowDown: -KEY_STEP }[key] ?? 0))}
    />
  );
}

export function OutputPane({ runner }: { runner: Runner }) {
  const { tab, stdin } = runner;
  const [shown, progress] = [runner.shown.value, runner.progress.value];
  const chosen = useSignal<number | undefined>(undefined);
  const isUsed = !!(shown || runner.problem.value || runner.asking.value) || tab.value === 'Input';
  const height = chosen.value ?? (isUsed ? Math.round(innerHeight * 0.32) : undefined);
  const resize = (to: number): void => {
    chosen.value = Math.round(Math.max(MIN_HEIGHT, Math.min(to, innerHeight * 0.75)));
  };
  const isDebugging = runner.isDebugging.value;
  return (
    <section
      class="pane output-pane"
      aria-label="Run"
      data-debugging={isDebugging || undefined}
      style={{ '--height': height && `${height}px` }}
    >
      <Splitter height={height ?? 96} resize={resize} />
      <div class="pane-head">
        {(['Output', 'Input'] as const).map((name) => (
          <button
            key={name}
            type="button"
            class="tab"
            aria-pressed={tab.value === name}
            onClick={() => {
              tab.value = name;
            }}
          >
            {name}
          </button>
        ))}
        <RunState runner={runner} />
        {isDebugging && !shown?.requester ? (
          <div class="steps">
            {STEPS.map(([deed, icon, mode]) => (
              <IconButton
                key={deed}
                icon={icon}
                label={deed}
                shortcut={SHORTCUTS[deed]}
                onClick={() => runner.step(mode)}
              />
            ))}
          </div>
        ) : (
          <TargetChoice runner={runner} />
        )}
      </div>
      <div class="output-body">
        {tab.value === 'Output' ? (
          <Transcript runner={runner} />
        ) : (
          <textarea
            aria-label="Standard input"
            placeholder="What the program reads from standard input on your next run"
            spellcheck={false}
            autocapitalize="off"
            value={stdin}
            onInput={({ currentTarget }) => {
              stdin.value = currentTarget.value;
            }}
          />
        )}
        {isDebugging && <Inspector runner={runner} pause={progress?.pause} />}
      </div>
    </section>
  );
}
