import type { Crabrix, ErrorData, JobPage, JobStatus, RuntimeOperation } from '@crabrix/sdk';
import { MAX_WAIT_MS } from '@crabrix/sdk/arguments';
import { callTool, type ToolReply } from '@crabrix/tools';
import { note } from '../../terminal/output.ts';

const WAIT = { waitMs: MAX_WAIT_MS };

/** Waits until the person has answered, or the request has lapsed. */
async function askForGrant(crabrix: Crabrix, target: string, operation: RuntimeOperation): Promise<void> {
  let { state, controller } = await crabrix.requestRuntime(target, [operation]);
  if (state === 'pending') note(`Waiting for the person at ${target} to approve. They see you as ${controller}.`);
  while (state === 'pending') ({ state } = await crabrix.requestRuntime(target, [operation], WAIT));
}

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
  const start = (): Promise<ToolReply> => callTool(crabrix, 'crabrix_runtime_start', input);
  let reply = await start();
  const error = reply.structuredContent.error as ErrorData | undefined;
  if (error?.code === 'RUNTIME_GRANT_REQUIRED' && input.target !== 'self') {
    await askForGrant(crabrix, input.target as string, input.operation as RuntimeOperation);
    reply = await start();
  }
  while (!reply.isError && !reply.structuredContent.outcome && reply.structuredContent.state !== 'paused') {
    reply = await callTool(crabrix, 'crabrix_runtime_inspect', {
      job: reply.structuredContent.job,
      operation: 'status',
    });
  }
  if (reply.isError) return reply;
  // A paused job's next step would be a call that nobody can make.
  const { action, ...status } = await withAllPages(crabrix, reply.structuredContent as unknown as JobStatus);
  return { ...reply, structuredContent: status };
}
