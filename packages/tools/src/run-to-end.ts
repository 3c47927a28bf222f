import { CrabrixError } from '@crabrix/protocol/errors';
import type { Crabrix, ErrorData, RuntimeOperation } from '@crabrix/sdk';
import { MAX_WAIT_MS } from '@crabrix/sdk/arguments';
import { callTool, refusal, type ToolReply } from './call.ts';
import type { CallContext } from './tool.ts';

export interface RunContext extends CallContext {
  /** A person has yet to allow the run. They see the caller as `controller`. */
  onWait?(controller: string): void;
  onJob?(job: string): void;
  /** Whether to come back before the job's end, so that the caller can feed it. */
  mayInteract?: boolean;
}

const DENIALS = {
  declined: ': the person declined',
  lapsed: ': the person did not answer in time',
  left: ': the host left or reloaded',
};

/** A start on `self` has asked its person already, and a no is final. */
async function mayStillBeAllowed(crabrix: Crabrix, operation: RuntimeOperation): Promise<boolean> {
  const own = (await crabrix.runtimeClients()).clients.find(({ fingerprint }) => fingerprint === 'self');
  return !!(own?.pending || own?.grant?.operations.includes(operation));
}

/** `crabrix_runtime_start` as one step: it asks for the grant if need be, and waits until the job ends or pauses. */
export async function runToEnd(
  crabrix: Crabrix,
  input: Record<string, unknown>,
  { onWait, onJob, mayInteract, ...context }: RunContext,
): Promise<ToolReply> {
  // A program would wait in vain for a caller who cannot type to it.
  const order = mayInteract ? input : { ...input, interactive: false };
  const start = (): Promise<ToolReply> => callTool(crabrix, 'crabrix_runtime_start', order, context);
  let reply = await start();
  const error = reply.structuredContent.error as ErrorData | undefined;
  const [target, operation] = [input.target as string, input.operation as RuntimeOperation];
  if (
    error?.code === 'RUNTIME_GRANT_REQUIRED' &&
    (target !== 'self' || (await mayStillBeAllowed(crabrix, operation)))
  ) {
    const { signal } = context;
    let request = await crabrix.requestRuntime(target, [operation], { signal });
    if (request.state === 'pending') onWait?.(request.controller);
    while (request.state === 'pending') {
      request = await crabrix.requestRuntime(target, [operation], { waitMs: MAX_WAIT_MS, signal });
    }
    if (request.state === 'denied') {
      return refusal(
        new CrabrixError(error.code, `The run was not allowed${request.reason ? DENIALS[request.reason] : ''}.`, {
          action: request.action,
        }),
      );
    }
    reply = await start();
  }
  if (!reply.isError) onJob?.(reply.structuredContent.job as string);
  const isUnderWay = ({ outcome, state }: Record<string, unknown>): boolean => !outcome && state !== 'paused';
  while (!reply.isError && !(mayInteract && input.interactive) && isUnderWay(reply.structuredContent)) {
    const { job } = reply.structuredContent;
    reply = await callTool(crabrix, 'crabrix_runtime_inspect', { job, operation: 'status' }, context);
  }
  return reply;
}
