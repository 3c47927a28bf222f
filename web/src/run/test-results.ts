import type { ProjectView } from '@crabrix/project';
import type { TestCase } from '@crabrix/runtime';
import { signal } from '@preact/signals';
import type { Shown } from './shown.ts';

export interface TestRow extends TestCase {
  /** What it was run on. */
  source: ProjectView;
}

const keyOf = ({ suite, name }: TestCase): string => `${suite} ${name}`;

/** The tests of the last whole run. A run of one of them replaces that one's result alone. */
export class TestResults {
  readonly rows = signal<TestRow[]>([]);
  private readonly byKey = new Map<string, TestRow>();
  private taken = { job: '', count: 0 };

  take({ job, source, wish }: Shown): void {
    const from = this.taken.job === job.id ? this.taken.count : 0;
    if (job.tests.length === from) return;
    if (from === 0 && !wish?.test) this.byKey.clear();
    for (const test of job.tests.slice(from)) this.byKey.set(keyOf(test), { ...test, source });
    this.taken = { job: job.id, count: job.tests.length };
    this.rows.value = [...this.byKey.values()];
  }
}
