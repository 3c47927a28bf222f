import { readName } from '@crabrix/project';

/** What a participant that answers `@name` with a model says of itself. */
export interface Assistant {
  model: string;
  /** Who is sent the source that it reads. */
  provider: string;
  /** Whether editors can make it run code on its owner's machine. */
  canRun: boolean;
  /** Absent while it waits for a request. */
  doing?: string;
}

export function readAssistant({ model, provider, canRun, doing }: Record<string, unknown>): Assistant {
  return {
    model: readName(model, 'a model'),
    provider: readName(provider, 'an unnamed provider'),
    canRun: canRun === true,
    ...(typeof doing === 'string' && { doing: readName(doing, 'Working') }),
  };
}

/** Whether a message holds `@name`, in any case, and not as part of an address or of a longer name. */
export function mentions(text: string, name: string): boolean {
  const literal = name.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
  return new RegExp(`(?<![A-Za-z0-9_/])@${literal}(?![A-Za-z0-9_]|[-./][A-Za-z0-9_])`, 'iu').test(text);
}
