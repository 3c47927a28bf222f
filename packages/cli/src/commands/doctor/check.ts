import { CrabrixError, type ErrorCode } from '@crabrix/protocol';
import type { Step } from '@crabrix/sdk/dial';

/** One line of the doctor's report. Only `failed` makes the command fail. */
export interface Check {
  name: 'crabrix' | 'node' | 'proxy' | 'dns' | 'tls' | 'relay' | 'tunnel' | 'engines' | 'analyzer' | 'model';
  state: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  code?: ErrorCode;
  step?: Step;
  action?: string;
  models?: string[];
}

export function failedCheck(name: Check['name'], cause: unknown): Check {
  const { message, code, action, details } = CrabrixError.from(cause);
  return { name, state: 'failed', detail: message, code, step: details?.step as Step | undefined, action };
}
