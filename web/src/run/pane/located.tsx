import { fileAt, type ProjectView } from '@crabrix/project';
import { AskAboutError } from '../../agent/slots.tsx';
import { errorsFirst, type Findings, toneOf } from '../marks/findings.ts';
import type { Runner } from '../runner.ts';

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes begin with one
const COLOUR_CODE = /\x1b\[[\d;]*[a-zA-Z]/g;
const LINE_AND_COLUMN = /:(\d+)(?::(\d+))?/g;
const LONGEST_PATH = 300;

/** The longest path of the project that this text ends with. A path may hold spaces. */
function pathEnding(text: string, source: ProjectView): string | undefined {
  const line = text.slice(text.lastIndexOf('\n') + 1);
  if (!/\.[a-z]+$/.test(line)) return undefined;
  return Array.from(line.matchAll(/(?<![\w/.-])\S/g), ({ index }) => line.slice(index)).find((path) =>
    fileAt(source, path),
  );
}

interface Props {
  runner: Runner;
  /** What the line numbers refer to. */
  source: ProjectView;
  text: string;
  tone?: string;
}

/** Text as it was printed, with each `path:line:column` in the project as a button. */
export function Located({ runner, source, text: printed, tone }: Props) {
  const text = printed.replace(COLOUR_CODE, '');
  let copied = 0;
  const parts = Array.from(text.matchAll(LINE_AND_COLUMN)).flatMap(({ 0: numbers, 1: line, 2: column = 1, index }) => {
    const path = pathEnding(text.slice(Math.max(copied, index - LONGEST_PATH), index), source);
    if (!path) return [];
    const before = text.slice(copied, index - path.length);
    copied = index + numbers.length;
    const place = { path, line: Number(line), column: Number(column) };
    return [
      before,
      <button key={index} type="button" class="link" onClick={() => runner.goTo(source, place)}>
        {path + numbers}
      </button>,
    ];
  });
  return (
    <span class={tone}>
      {parts}
      {text.slice(copied)}
    </span>
  );
}

/** The headline wraps, while the excerpt below it keeps its columns. */
export function Diagnostics({ runner, source, diagnostics }: Findings & { runner: Runner }) {
  return errorsFirst(diagnostics).map((diagnostic, index) => {
    const [, headline, excerpt = ''] = /^([^\n]*\n?)(.*)$/s.exec(diagnostic.rendered.trimEnd()) ?? [];
    return (
      <div key={index} class={`diagnostic ${toneOf(diagnostic)}`}>
        <pre class="headline">{headline}</pre>
        <pre class="excerpt">
          <Located runner={runner} source={source} text={excerpt} />
        </pre>
        {diagnostic.level === 'error' && <AskAboutError session={runner.session} text={diagnostic.rendered} />}
      </div>
    );
  });
}
