import type { Download } from '@crabrix/runtime';
import { SHORTCUTS } from '../room/shortcuts.ts';
import { Problem } from '../ui/dialog.tsx';
import { useStickToEnd } from '../ui/stick-to-end.ts';
import { size } from '../wording.ts';
import { errorsFirst } from './marks.ts';
import type { Runner } from './runner.ts';
import type { Shown } from './shown.ts';

const STEPS: Record<Download['step'], string> = {
  fetching: 'The relay is fetching the Rust toolchain',
  downloading: 'Loading the Rust toolchain',
  starting: 'Starting the compiler',
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with one
const COLOUR_CODE = /\x1b\[[\d;]*[a-zA-Z]/g;

/** Text as it was printed, with each `path:line:column` in the project as a button. */
function Located({ runner, text, tone }: { runner: Runner; text: string; tone: string }) {
  const paths = runner.session.outline.value.files.map(({ path }) => path.replace(/[$()+.[\]^{}]/g, '\\$&'));
  const parts = text.replace(COLOUR_CODE, '').split(new RegExp(`(?<![\\w/.-])((?:${paths.join('|')}):\\d+(?::\\d+)?)`));
  const link = (location: string) => {
    const [path = '', line, column = 1] = location.split(':');
    return (
      <button type="button" class="link" onClick={() => runner.editor.goTo(path, Number(line), Number(column))}>
        {location}
      </button>
    );
  };
  return <span class={tone}>{parts.map((part, index) => (index % 2 ? link(part) : part))}</span>;
}

function Printed({ runner, shown: { job } }: { runner: Runner; shown: Shown }) {
  const { download, message, outcome } = job.progress;
  const isSilent = outcome === 'ok' && job.output.length + job.diagnostics.length === 0;
  return (
    <>
      {download && (
        <div class="download">
          {STEPS[download.step]}…
          {download.step === 'starting' || !download.total ? (
            <progress aria-label="Toolchain" />
          ) : (
            <progress aria-label="Toolchain" value={download.loaded} max={download.total} />
          )}
          <span class="muted">
            {download.step !== 'starting' &&
              download.total > 0 &&
              `${size(download.loaded)} of ${size(download.total)}. `}
            It is kept for next time, and you can go on editing.
          </span>
        </div>
      )}
      {errorsFirst(job.diagnostics).map(({ level, rendered }, index) => (
        <pre key={index} class={level === 'error' ? 'diagnostic problem' : 'diagnostic warning'}>
          <Located runner={runner} text={rendered.trimEnd()} tone="" />
        </pre>
      ))}
      <pre data-version={runner.printed.value}>
        {job.output.map(({ stream, text }, index) => (
          <Located key={index} runner={runner} text={text} tone={stream} />
        ))}
      </pre>
      {isSilent && <p class="muted">It printed nothing.</p>}
      {message && job.progress.ending !== 'stopped' && <p class="note warning">{message}</p>}
    </>
  );
}

export function Transcript({ runner }: { runner: Runner }) {
  const [shown, asking, problem] = [runner.shown.value, runner.asking.value, runner.problem.value];
  const content = () => {
    if (problem) return <Problem text={problem} />;
    if (asking) {
      return (
        <p class="note info">
          Waiting for {asking.name} to allow it. They see your fingerprint, <code>{runner.runtime.fingerprint}</code>.
        </p>
      );
    }
    if (shown) return <Printed key={shown.job.id} runner={runner} shown={shown} />;
    return (
      <p class="muted">
        Press Run
        <span class="with-keyboard">
          {' '}
          or <kbd>{SHORTCUTS.Run}</kbd>
        </span>{' '}
        to compile and run this project. Choose a line’s number to set a breakpoint for Debug.
      </p>
    );
  };
  // A compiler's first error matters most, and a program's last line.
  const fromTop = runner.progress.value?.outcome === 'compile-error';
  return (
    <div
      class="transcript"
      role="log"
      aria-live="off"
      aria-label="Output"
      {...useStickToEnd(!!shown && !fromTop, shown?.job.id)}
    >
      {content()}
    </div>
  );
}
