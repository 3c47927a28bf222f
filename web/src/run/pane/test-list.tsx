import { useSignal } from '@preact/signals';
import { Bug, CircleCheck, CircleMinus, CircleX, Play } from 'lucide-preact';
import { AskAboutError } from '../../agent/slots.tsx';
import { IconButton } from '../../ui/icon-button.tsx';
import type { Runner } from '../runner.ts';
import type { TestRow } from '../test-results.ts';
import { Remark, Slowness } from './advice.tsx';
import { Located } from './located.tsx';

const STATUSES = ['failed', 'passed', 'ignored'] as const;
const ICONS = { failed: CircleX, passed: CircleCheck, ignored: CircleMinus };
const MAX_ROWS = 200;
const FILTER_FROM = 12;

function Row({ runner, test, isStale }: { runner: Runner; test: TestRow; isStale: boolean }) {
  const { name, status, suite, output, source } = test;
  const Icon = ICONS[status];
  const start = (operation: 'test' | 'debug') => () => runner.start({ operation, test: name });
  return (
    <li data-status={status} data-stale={isStale || undefined}>
      <div class="test-row">
        <Icon
          class="test-status"
          role="img"
          aria-hidden={false}
          aria-label={isStale ? `${status} before the last edit` : status}
        />
        <IconButton icon={Play} label={`Run ${name}`} onClick={start('test')} />
        <IconButton icon={Bug} label={`Debug ${name}`} disabled={/\(line \d+\)$/.test(name)} onClick={start('debug')} />
        <code>{name}</code>
        <span class="muted">{suite}</span>
      </div>
      {output && (
        <pre>
          <Located runner={runner} source={source} text={output} />
        </pre>
      )}
      {status === 'failed' && (
        <AskAboutError session={runner.session} text={`The test ${name} fails.\n${output ?? ''}`} />
      )}
    </li>
  );
}

export function TestList({ runner }: { runner: Runner }) {
  const [rows, shown, progress] = [runner.tests.rows.value, runner.shown.value, runner.progress.value];
  const filter = useSignal('');
  const sources = [...new Set(rows.map(({ source }) => source))];
  const stale = new Set(sources.filter((source) => runner.hasChangedSince(source)));
  const groups = STATUSES.map((status) => rows.filter((row) => row.status === status));
  const counts = STATUSES.flatMap((status, index) =>
    groups[index]?.length ? `${groups[index].length} ${status}` : [],
  );
  const matching = groups.flat().filter(({ name }) => name.includes(filter.value));
  const isTesting = shown?.job.operation === 'test';
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <section class="transcript test-list" aria-label="Test results" tabIndex={0}>
      {isTesting && <Remark runner={runner} shown={shown} />}
      {isTesting && shown.wish && shown.interpreted && progress?.state === 'running' && (
        <Slowness key={shown.job.id} runner={runner} wish={shown.wish} />
      )}
      {rows.length === 0 ? (
        <p class="muted">Press Test to list this project’s tests here, and then run or debug any one of them.</p>
      ) : (
        <div class="test-summary">
          <p>
            <b>{counts.join(', ')}</b>
            {stale.size > 0 && <span class="muted"> · Grey results are from before the last edit.</span>}
          </p>
          {rows.length > FILTER_FROM && (
            <input
              type="search"
              aria-label="Filter the tests"
              placeholder="Filter"
              value={filter}
              onInput={({ currentTarget }) => {
                filter.value = currentTarget.value;
              }}
            />
          )}
        </div>
      )}
      <ul aria-label="Tests">
        {matching.slice(0, MAX_ROWS).map((test) => (
          <Row key={`${test.suite} ${test.name}`} runner={runner} test={test} isStale={stale.has(test.source)} />
        ))}
      </ul>
      {matching.length > MAX_ROWS && <p class="muted">And {matching.length - MAX_ROWS} more. Filter to find one.</p>}
    </section>
  );
}
