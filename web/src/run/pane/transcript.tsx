import { useEffect, useMemo, useRef } from 'preact/hooks';
import { useStickToEnd } from '../../ui/stick-to-end.ts';
import { report } from '../../ui/toasts.tsx';
import type { Runner } from '../runner.ts';
import type { Shown } from '../shown.ts';
import { Typing } from '../typing.ts';
import { Refusal, Remark, Slowness, Welcome } from './advice.tsx';
import { Diagnostics, Located } from './located.tsx';
import { Building, Downloading } from './progress.tsx';

/** Cargo names each test program on stderr, which is no sign of trouble. */
const CARGO_STATUS = /^( +(Running|Doc-tests) .*\n+)+$/;

function InputLine({ typing }: { typing: Typing }) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    // Never from the editor, where the person may have gone on typing.
    const isFree = !document.activeElement?.matches('input, textarea, select, .cm-content');
    if (isFree && !matchMedia('(pointer: coarse)').matches) field.current?.focus();
  }, []);
  const send = (close: boolean): void => {
    const input = field.current as HTMLInputElement;
    const text = input.value + (close ? '' : '\n');
    input.value = '';
    typing.send(text, close).catch(report);
  };
  return (
    <form
      class="input-line"
      onSubmit={(event) => {
        event.preventDefault();
        send(false);
      }}
    >
      <input
        ref={field}
        aria-label="Input for the program"
        placeholder="Type a line"
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        enterkeyhint="send"
        onKeyDown={(event) => {
          if (!event.ctrlKey || event.key !== 'd') return;
          event.preventDefault();
          send(true);
        }}
        onPaste={(event) => {
          // A field of one line would run pasted lines together.
          const [, lines, rest = ''] = /^(.*\n)(.*)$/s.exec(event.clipboardData?.getData('text') ?? '') ?? [];
          if (!lines) return;
          event.preventDefault();
          typing.send(event.currentTarget.value + lines.replaceAll('\r\n', '\n'), false).catch(report);
          event.currentTarget.value = rest;
        }}
      />
      <button type="button" class="button small" title="End input (Ctrl+D)" onClick={() => send(true)}>
        End input
      </button>
    </form>
  );
}

function Printed({ runner, shown, typing }: { runner: Runner; shown: Shown; typing: Typing }) {
  const { job, source } = shown;
  const { download, build, state, outcome } = job.progress;
  const isSilent = outcome === 'ok' && /^(run|debug)$/.test(job.operation) && job.output.length === 0;
  return (
    <>
      {download && <Downloading {...download} />}
      <Diagnostics runner={runner} source={source} diagnostics={[...job.diagnostics]} />
      {build && state === 'compiling' && <Building {...build} />}
      <pre data-version={runner.printed.value}>
        {typing.transcript.map(({ stream, text }, index) => (
          <Located
            key={index}
            runner={runner}
            source={source}
            text={text}
            tone={CARGO_STATUS.test(text) ? 'muted' : stream}
          />
        ))}
      </pre>
      {isSilent && job.diagnostics.length === 0 && <p class="muted">It printed nothing.</p>}
      {job.formatting?.paths.map((path) => (
        <p key={path}>Formatted {path}</p>
      ))}
      <Remark runner={runner} shown={shown} />
    </>
  );
}

export function Transcript({ runner, hidden }: { runner: Runner; hidden: boolean }) {
  const [shown, progress, problem] = [runner.shown.value, runner.progress.value, runner.problem.value];
  const asking = runner.devices.asking.value;
  const typing = useMemo(() => shown && new Typing(shown.job), [shown]);
  const content = () => {
    if (asking) {
      return (
        <p class="note info">
          Waiting for {asking.name} to allow it. They see your fingerprint, <code>{runner.runtime.fingerprint}</code>.
        </p>
      );
    }
    // An earlier job's output is no answer to what has just been refused.
    if (problem && progress?.outcome !== null) return null;
    if (shown && typing) return <Printed key={shown.job.id} runner={runner} shown={shown} typing={typing} />;
    return <Welcome runner={runner} />;
  };
  const isLive = progress?.state === 'running' || progress?.state === 'paused';
  const takesInput = isLive && shown?.wish && shown.job.interactive && !typing?.isClosed.value;
  // A program that waits for a line is not slow.
  const isInterpreting = progress?.state === 'running' && shown?.interpreted && !takesInput;
  // A compiler's first error matters most, and a program's last line.
  const fromTop = progress?.outcome === 'compile-error' || shown?.job.operation === 'clippy';
  return (
    <div class="console" data-hidden={hidden || undefined}>
      {problem && <Refusal runner={runner} problem={problem} />}
      <div
        class="transcript"
        role="log"
        aria-live="off"
        aria-label="Output"
        {...useStickToEnd(!!shown && !fromTop, shown?.job.id)}
      >
        {content()}
      </div>
      {isInterpreting && shown.wish && <Slowness key={shown.job.id} runner={runner} wish={shown.wish} />}
      {takesInput && typing && <InputLine key={typing} typing={typing} />}
    </div>
  );
}
