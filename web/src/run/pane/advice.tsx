import type { HostListing } from '@crabrix/runtime';
import type { ComponentChildren } from 'preact';
import { SHORTCUTS } from '../../room/shortcuts.ts';
import { useElapsed } from '../../ui/elapsed.ts';
import { CAN_RUN_HERE, CANNOT_RUN_HERE } from '../devices.ts';
import type { Problem, Runner } from '../runner.ts';
import type { Shown, Wish } from '../shown.ts';
import { remarkOn } from '../wording.ts';

const SLOW_MS = 5000;

function Note({ tone, text, children }: { tone: string; text: string; children?: ComponentChildren }) {
  return (
    <div class={`note advice ${tone}`}>
      <p role={tone === 'problem' ? 'alert' : 'status'}>{text}</p>
      {children}
    </div>
  );
}

function Action({ label, run }: { label: string; run(): void }) {
  return (
    <button type="button" class="button small" onClick={run}>
      {label}
    </button>
  );
}

function RunOn({ runner, host, wish }: { runner: Runner; host: HostListing | undefined; wish: Wish }) {
  return host ? <Action label={`Run on ${host.name}’s device`} run={() => runner.moveTo(host, wish)} /> : null;
}

/** Before the first job. */
export function Welcome({ runner }: { runner: Runner }) {
  const { devices } = runner;
  const isChosen = devices.hosts.value.some(({ fingerprint }) => fingerprint === devices.target.value);
  const host = isChosen ? undefined : devices.best(({ cargo }) => cargo || !CAN_RUN_HERE);
  if (!CAN_RUN_HERE && !isChosen) {
    return (
      <Note tone="warning" text={`${CANNOT_RUN_HERE} ${host ? '' : devices.howToOffer}`}>
        <RunOn runner={runner} host={host} wish={{ operation: 'run' }} />
      </Note>
    );
  }
  return (
    <p class="muted">
      Press Run
      <span class="with-keyboard">
        {' '}
        or <kbd>{SHORTCUTS.Run}</kbd>
      </span>{' '}
      to compile and run this project. Choose a line’s number to set a breakpoint for Debug.{' '}
      {host && (
        <button type="button" class="link" onClick={() => devices.choose(host.fingerprint)}>
          Use {host.name}’s Cargo
        </button>
      )}
    </p>
  );
}

export function Refusal({ runner, problem: { wish, text, busy } }: { runner: Runner; problem: Problem }) {
  const stopTheirs = (): void => {
    runner.host.stop();
    void runner.start(wish);
  };
  const isStuck = text.startsWith(CANNOT_RUN_HERE);
  return (
    <Note tone={busy ? 'warning' : 'problem'} text={text}>
      {busy === 'self' && <Action label="Stop it and run mine" run={stopTheirs} />}
      {isStuck && <RunOn runner={runner} host={runner.devices.best(() => true)} wish={wish} />}
    </Note>
  );
}

/** Why a job ended as it did, and what may do better. */
export function Remark({ runner, shown }: { runner: Runner; shown: Shown }) {
  const { wish, interpreted } = shown;
  const outcome = runner.progress.value?.outcome;
  const remark = remarkOn(shown);
  if (!remark) return null;
  const cargoMayHelp =
    interpreted && /^(unsupported|incomplete|compile-error|engine-error|timeout|memory-limit)$/.test(outcome ?? '');
  return (
    <Note tone={outcome === 'ok' || outcome === 'stopped' ? 'info' : 'warning'} text={remark}>
      {wish && outcome === 'engine-error' && <Action label="Try again" run={() => runner.start(wish)} />}
      {wish && cargoMayHelp && <RunOn runner={runner} host={runner.devices.best(({ cargo }) => cargo)} wish={wish} />}
    </Note>
  );
}

/** Mount it while a program is being interpreted. */
export function Slowness({ runner, wish }: { runner: Runner; wish: Wish }) {
  const isSlow = useElapsed(SLOW_MS);
  if (!isSlow) return null;
  const host = runner.devices.best(({ engine }) => engine === 'native');
  const cause = 'The browser’s engine interprets Rust, so heavy computing takes many times longer than with Cargo.';
  return (
    <Note tone="info" text={`${cause} ${host ? '' : runner.devices.howToOffer}`}>
      <RunOn runner={runner} host={host} wish={wish} />
    </Note>
  );
}
