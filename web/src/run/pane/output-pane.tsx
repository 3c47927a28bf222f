import { OWN } from '@crabrix/runtime';
import { useSignal } from '@preact/signals';
import { type LucideIcon, Paperclip, WandSparkles } from 'lucide-preact';
import { CAN_RUN_HERE } from '../devices.ts';
import type { Runner, Tab } from '../runner.ts';
import { stateWords } from '../wording.ts';
import { Inspector, Steps } from './debugger.tsx';
import { Diagnostics } from './located.tsx';
import { Options } from './options.tsx';
import { TestList } from './test-list.tsx';
import { Transcript } from './transcript.tsx';

const MIN_HEIGHT = 38;
const KEY_STEP = 40;

function RunState({ runner }: { runner: Runner }) {
  const [shown, progress, problem] = [runner.shown.value, runner.progress.value, runner.problem.value];
  const isStarting = runner.isStarting.value;
  const isShown = shown && !isStarting && !(problem && progress?.outcome);
  const hasLints = shown?.job.operation === 'clippy' && progress?.outcome === 'ok' && shown.job.diagnostics.length > 0;
  const isVerdict = progress?.outcome === 'ok' && !!shown && /^(test|clippy)$/.test(shown.job.operation);
  const isStale = isVerdict && runner.hasChangedSince(shown.source);
  const look = isStale ? 'stale' : hasLints ? 'warned' : (progress?.outcome ?? 'none');
  const whose = shown?.requester ? ` · for ${shown.requester}` : shown?.host ? ` · on ${shown.host}’s device` : '';
  return (
    <p class="run-state" role="status" aria-label="Run state" data-outcome={isStarting ? 'none' : look}>
      {isStarting && !runner.devices.asking.value && <b>Starting…</b>}
      {isShown && (
        <>
          <b>{stateWords(shown)}</b>
          {isStale && ' before the last edit'}
          {whose}
        </>
      )}
    </p>
  );
}

function TargetChoice({ runner: { devices } }: { runner: Runner }) {
  const [hosts, target] = [devices.hosts.value, devices.target.value];
  const isGone = ![OWN, ...hosts].some(({ fingerprint }) => fingerprint === target);
  if (hosts.length === 0 && !isGone) return null;
  return (
    <label class="field inline run-on">
      Run on
      <select value={target} onChange={({ currentTarget }) => devices.choose(currentTarget.value)}>
        <option value={OWN.fingerprint}>This device</option>
        {isGone && <option value={target}>Disconnected</option>}
        {hosts.map(({ fingerprint, name, cargo }) => (
          <option key={fingerprint} value={fingerprint}>
            {name} ({fingerprint.slice(0, 4)}){cargo && ' · Cargo'}
          </option>
        ))}
      </select>
    </label>
  );
}

function CargoTools({ runner }: { runner: Runner }) {
  if (!runner.session.canEdit.value) return null;
  const tool = (label: string, Icon: LucideIcon, operation: 'format' | 'clippy') => (
    <button
      type="button"
      class="button small quiet"
      aria-label={label}
      title={`${label}, on the machine of someone who has Cargo`}
      onClick={() => runner.start({ operation })}
    >
      <Icon />
      <span>{label}</span>
    </button>
  );
  return (
    <div class="cargo-tools">
      {tool('Format', WandSparkles, 'format')}
      {tool('Clippy', Paperclip, 'clippy')}
    </div>
  );
}

function Tabs({ runner }: { runner: Runner }) {
  const { tab, choices } = runner;
  const problems = runner.checker.findings.value?.diagnostics.length ?? 0;
  const button = (name: Tab, badge?: string | number | false) => (
    <button
      type="button"
      class="tab"
      aria-pressed={tab.value === name}
      data-badge={badge || undefined}
      onClick={() => {
        tab.value = name;
      }}
    >
      {name}
    </button>
  );
  return (
    <div class="tabs">
      {button('Output')}
      {button('Tests')}
      {button('Input', !!choices.stdin.value && '•')}
      {button('Options', !choices.areDefault.value && '•')}
      {(problems > 0 || tab.value === 'Problems') && button('Problems', problems)}
    </div>
  );
}

function Problems({ runner }: { runner: Runner }) {
  const findings = runner.checker.findings.value;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="transcript" aria-label="Problems" tabIndex={0}>
      {findings && <Diagnostics runner={runner} {...findings} />}
      {!findings?.diagnostics.length && <p class="muted">Errors and warnings appear here as you type.</p>}
    </section>
  );
}

function Input({ runner: { choices } }: { runner: Runner }) {
  return (
    <textarea
      aria-label="Standard input"
      placeholder="All that the program reads from standard input on your next run. Leave it empty to type as it runs."
      spellcheck={false}
      autocapitalize="off"
      value={choices.stdin}
      onInput={({ currentTarget }) => {
        choices.stdin.value = currentTarget.value;
      }}
    />
  );
}

const BODIES = { Tests: TestList, Problems, Input, Options };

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
  const [shown, tab] = [runner.shown.value, runner.tab.value];
  const chosen = useSignal<number | undefined>(undefined);
  const isUsed = !!(shown || runner.problem.value || runner.devices.asking.value) || tab !== 'Output' || !CAN_RUN_HERE;
  const height = chosen.value ?? (isUsed ? Math.round(innerHeight * 0.32) : undefined);
  const resize = (to: number): void => {
    chosen.value = Math.round(Math.max(MIN_HEIGHT, Math.min(to, innerHeight * 0.75)));
  };
  const isDebugging = runner.isDebugging.value;
  const Body = tab === 'Output' ? undefined : BODIES[tab];
  return (
    <section
      class="pane output-pane"
      aria-label="Run"
      data-debugging={isDebugging || undefined}
      style={{ '--height': height && `${height}px` }}
    >
      <Splitter height={height ?? 96} resize={resize} />
      <div class="pane-head">
        <Tabs runner={runner} />
        <RunState runner={runner} />
        {isDebugging && shown?.wish ? (
          <Steps runner={runner} />
        ) : (
          <>
            <CargoTools runner={runner} />
            <TargetChoice runner={runner} />
          </>
        )}
      </div>
      <div class="output-body">
        {/* It stays while hidden, with what has been typed to the program. */}
        <Transcript runner={runner} hidden={!!Body} />
        {Body && <Body runner={runner} />}
        {isDebugging && shown && <Inspector runner={runner} source={shown.source} />}
      </div>
    </section>
  );
}
