import type { Crabrix, JobPage, JobStatus } from '@crabrix/sdk';
import { runToEnd, type ToolReply } from '@crabrix/tools';
import { note } from '../../terminal/output.ts';

async function withAllPages(crabrix: Crabrix, status: JobStatus): Promise<JobStatus> {
  const whole = { ...status, nextCursors: {} };
  for (const part of ['stdout', 'stderr', 'diagnostics', 'locals'] as const) {
    for (let cursor = status.nextCursors[part] ?? null; cursor !== null; ) {
      const page = (await crabrix.inspect(status.target, status.sourceRevision, status.job, part, {
        cursor,
      })) as JobPage;
      if (part === 'stdout' || part === 'stderr') whole[part] += page.text;
      else (whole[part] as object[]).push(...(page[part] ?? []));
      cursor = page.nextCursor;
    }
  }
  return whole;
}

/** Grants and jobs end with this process, so one call must ask, start, wait and read all of the output. */
export async function runJob(crabrix: Crabrix, input: Record<string, unknown>): Promise<ToolReply> {
  const reply = await runToEnd(crabrix, input, {
    onWait: (controller) =>
      note(`Waiting for the person at ${input.target} to approve. They see you as ${controller}.`),
  });
  if (reply.isError) return reply;
  // From the library, since the tool leaves out a test's log. A next step would be a call that nobody can make.
  const whole = await crabrix.inspect(undefined, undefined, reply.structuredContent.job as string, 'status');
  const { action, ...status } = { ...reply.structuredContent, ...(await withAllPages(crabrix, whole)) };
  return { ...reply, structuredContent: status };
}
