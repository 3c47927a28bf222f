import { splitsPair } from '@crabrix/project';
import { CrabrixError } from '@crabrix/protocol';
import { clipMiddle, fitting, type Job, sliceWhole } from '@crabrix/runtime';
import type { JobPage, JobStatus, JobSummary, TestResults } from '../types/jobs.ts';

/** In code units of output, and bytes of a list's JSON. A status holds four pages, and hosts cut long results. */
const FIRST_PAGE = 8000;
const PAGE = 24_000;
const MAX_FRAMES = 32;
const FAILURE_LENGTH = 1500;
const MAX_FORMATTED = 50;

const PARTS = ['stdout', 'stderr', 'diagnostics', 'locals'] as const;

type Part = JobPage['part'];

export function contentOf(job: Job, part: Part): string | readonly object[] {
  return part === 'locals' ? (job.progress.pause?.locals ?? []) : job[part];
}

function slice(job: Job, part: Part, cursor: number, size: number): string | object[] {
  const content = contentOf(job, part);
  return typeof content === 'string'
    ? sliceWhole(content, cursor, size)
    : structuredClone(fitting(content, cursor, size));
}

function summary(job: Job, target: string): JobSummary {
  const { state, outcome, exitCode } = job.progress;
  return { job: job.id, target, sourceRevision: job.sourceRevision, state, outcome, exitCode };
}

function testResults({ progress, tests }: Job): TestResults | undefined {
  const failures = tests
    .filter(({ status }) => status === 'failed')
    .map(({ name, output = '', path, line }) => ({
      name,
      output: clipMiddle(output, FAILURE_LENGTH),
      ...(path && { path, line }),
    }));
  return progress.tests && { ...progress.tests, failures: fitting(failures, 0, FIRST_PAGE) };
}

export function jobStatus(job: Job, target: string): JobStatus {
  const { message, download, build, pause } = job.progress;
  const { formatting } = job;
  const tests = testResults(job);
  const pages = PARTS.filter((part) => pause || part !== 'locals').map(
    (part) => [part, slice(job, part, 0, FIRST_PAGE)] as const,
  );
  const longer = pages.filter(([part, page]) => page.length < contentOf(job, part).length);
  return {
    ...summary(job, target),
    operation: job.operation,
    ...(!job.atRest && { action: 'This is not a result yet. Inspect its status with waitMs, or stop it.' }),
    nextCursors: Object.fromEntries(longer.map(([part, page]) => [part, page.length])),
    ...(message && { message }),
    ...(job.interactive && !job.ended && { interactive: true }),
    ...(tests && { tests }),
    ...(formatting && { formatted: formatting.paths.slice(0, MAX_FORMATTED), revision: formatting.view.revision }),
    ...(build && { build: { ...build } }),
    ...(download && { download: { ...download } }),
    ...(pause && structuredClone({ location: pause.location, frames: pause.frames.slice(0, MAX_FRAMES) })),
    ...(Object.fromEntries(pages) as Pick<JobStatus, Part>),
  };
}

export function jobPage(job: Job, target: string, part: Part, given: number): JobPage {
  const content = contentOf(job, part);
  const total = content.length;
  if (given > total) {
    throw new CrabrixError('INVALID_ARGUMENT', `The cursor is past the end of ${part}, which is at ${total}.`, {
      action: 'Pass a nextCursor of this job and part, or none.',
    });
  }
  const cursor = typeof content === 'string' && splitsPair(content, given) ? given - 1 : given;
  const page = slice(job, part, cursor, PAGE);
  const end = cursor + page.length;
  const paging = { part, cursor, end, total, nextCursor: end < total ? end : null };
  return { ...summary(job, target), ...paging, [typeof page === 'string' ? 'text' : part]: page };
}
