import type { Crabrix, JobPage, JobStatus, RuntimeRequest } from '@crabrix/sdk';
import { MAX_WAIT_MS } from '@crabrix/sdk/arguments';
import {
  controlArguments,
  inspectArguments,
  jobArguments,
  requestArguments,
  startArguments,
} from '@crabrix/sdk/runtime-arguments';
import * as z from 'zod';
import { briefTests } from '../brief-tests.ts';
import { clientsText, grantText, jobText } from '../job-text.ts';
import { lines, withAction } from '../text.ts';
import { type CallContext, defineTool } from '../tool.ts';

const AFTER_REQUEST: Partial<Record<RuntimeRequest['state'], string>> = {
  granted: 'Call crabrix_runtime_start.',
  pending:
    'The person has not answered yet. Call crabrix_runtime_request again with the same arguments to keep waiting.',
};

/** Adds the name of the tool to call next, since the library's next step names none. */
function withNextCall<Answer extends JobStatus | JobPage>(answer: Answer): Answer {
  if ('part' in answer) return answer;
  if (answer.outcome) return answer.operation === 'test' ? (briefTests(answer) as Answer) : answer;
  if (answer.interactive && answer.state === 'running') {
    return {
      ...answer,
      action: `To type to it, call crabrix_runtime_control {"job":"${answer.job}","operation":"input","text":"…\\n"}; close: true ends its input.`,
    };
  }
  const action =
    answer.state === 'paused'
      ? `Call crabrix_runtime_control with job ${answer.job} to step, continue or stop. An edit ends the job.`
      : `No result yet. To wait on, call crabrix_runtime_inspect {"job":"${answer.job}","operation":"status"}; crabrix_runtime_control stops it.`;
  return { ...answer, action };
}

/** Adds the call that gives the next page of each part that has one. */
function withPaging<Answer extends JobStatus | JobPage>(answer: Answer): Answer {
  const cursors = 'part' in answer ? { [answer.part]: answer.nextCursor } : answer.nextCursors;
  const more = Object.entries(cursors).map(
    ([part, cursor]) =>
      cursor !== null &&
      `More ${part}: crabrix_runtime_inspect {"job":"${answer.job}","operation":"${part}","cursor":${cursor}}`,
  );
  return withAction(answer, 'action' in answer && answer.action, ...more);
}

async function runJob(crabrix: Crabrix, input: z.output<typeof jobArguments>, { signal }: CallContext) {
  const { target, sourceRevision, job, operation, waitMs = MAX_WAIT_MS, ...options } = input;
  return withPaging(
    withNextCall(await crabrix.job(target, sourceRevision, job, operation, { ...options, waitMs, signal })),
  );
}

export const runtimeClients = defineTool({
  name: 'crabrix_runtime_clients',
  description:
    "List where the room's code can run (people's browsers, runners, and self if your user allows it), with your grants. Next: crabrix_runtime_request, or crabrix_runtime_start if granted.",
  input: z.object({}),
  effect: 'reads',
  untrusted: true,
  async run(crabrix) {
    const result = await crabrix.runtimeClients();
    const usual = 'crabrix_runtime_start on a target that has granted the operation, else crabrix_runtime_request.';
    return withAction(result, result.action ?? usual);
  },
  text: clientsText,
});

export const runtimeRequest = defineTool({
  name: 'crabrix_runtime_request',
  description:
    'Ask the person at a target to allow operations for ten minutes, and wait for the answer. Ask once for all you will need; the grant outlives edits. If pending, call again. Next: crabrix_runtime_start.',
  input: requestArguments,
  effect: 'adds',
  async run(crabrix, { target, operations, waitMs = MAX_WAIT_MS }, { signal }) {
    const result = await crabrix.requestRuntime(target, operations, { waitMs, signal });
    return { ...result, action: AFTER_REQUEST[result.state] ?? result.action };
  },
  text: ({ state, target, controller, grant, action }) =>
    lines(
      `The request to ${target} is ${state} (${grantText(grant)})`,
      `your fingerprint ${controller}`,
      `Next: ${action}`,
    ),
});

export const runtimeStart = defineTool({
  name: 'crabrix_runtime_start',
  description:
    'Check, build, run, test, debug, clippy or format the project on a granted target, as Cargo would, and wait for the result. Only the outcome ok is a pass. debug pauses at breakpoints, or with none at the first statement; with filter it debugs that test. Next: crabrix_runtime_inspect if unfinished, crabrix_runtime_control if paused.',
  input: startArguments,
  effect: 'adds',
  untrusted: true,
  run: async (crabrix, { target, operation, sourceRevision, waitMs = MAX_WAIT_MS, ...options }, { signal }) =>
    withPaging(withNextCall(await crabrix.start(target, operation, sourceRevision, { ...options, waitMs, signal }))),
  text: jobText,
});

export const runtimeInspect = defineTool({
  name: 'crabrix_runtime_inspect',
  description:
    'Wait for your job to end or pause (status), or read a page of its output, diagnostics or locals. Needs only job and operation. Next: pass nextCursor as cursor for more.',
  input: inspectArguments,
  effect: 'reads',
  untrusted: true,
  run: runJob,
  text: jobText,
});

export const runtimeControl = defineTool({
  name: 'crabrix_runtime_control',
  description:
    'Stop your job, type input to an interactive one, or step, continue or replace the breakpoints of a debug job. Waits for the next pause, with its locals, or the end. Next: step again, or stop.',
  input: controlArguments,
  effect: 'overwrites',
  untrusted: true,
  run: runJob,
  text: jobText,
});

export const runtimeJob = defineTool({
  name: 'crabrix_runtime_job',
  description: 'crabrix_runtime_inspect and crabrix_runtime_control as one tool, with the same arguments and results.',
  input: jobArguments,
  effect: 'overwrites',
  untrusted: true,
  run: runJob,
  text: jobText,
});
