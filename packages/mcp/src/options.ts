import type { CrabrixOptions } from '@crabrix/sdk';

export interface McpOptions extends CrabrixOptions {
  /** Standing approval for the tools' `folder` argument, at or below these folders. */
  allowFolder?: string[];
}

export const MAX_MESSAGE_BYTES = 10 * 1024 * 1024;
