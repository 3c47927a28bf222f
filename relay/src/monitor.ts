import type { RefusalReason } from '@crabrix/protocol';
import type { RelayLogEntry, RelayOptions } from './options.ts';

const QUIET_MS = 10_000;

type Fields = Record<string, string | number | undefined>;

/** Why a connection was ended: a refusal, or one of the cases in which nothing can be said. */
export type Ending = RefusalReason | 'slow-reader' | 'silent' | 'crowded-out';

/** What an operator can see of a relay: counts for the metrics, and the log. */
export class Monitor {
  readonly traffic = { framesIn: 0, bytesIn: 0, framesOut: 0, bytesOut: 0 };
  readonly endings = new Map<Ending, number>();
  storeUp = true;
  private readonly repeats = new Map<string, { quietUntil: number; count: number }>();

  constructor(private readonly write: RelayOptions['log']) {}

  log(level: RelayLogEntry['level'], event: string, fields: Fields = {}): void {
    this.write?.({ time: new Date().toISOString(), level, event, ...fields });
  }

  ended(reason: Ending, address: string): void {
    this.endings.set(reason, (this.endings.get(reason) ?? 0) + 1);
    this.seldom(reason, 'info', 'refused', { reason, address });
  }

  /** Logs an error's code and where it was thrown, since its message may quote what was sent. */
  failed(part: string, error: unknown): void {
    this.seldom(`failed ${part}`, 'error', 'failed', { part, code: codeOf(error), at: placeOf(error) });
  }

  storeChanged(up: boolean, cause?: unknown): void {
    if (up === this.storeUp) return;
    this.storeUp = up;
    if (up) this.log('info', 'store-back');
    else this.log('warn', 'store-lost', { code: cause ? codeOf(cause) : undefined });
  }

  /** A flood must not become a flood of lines. `count` is how often it happened since the last line. */
  private seldom(key: string, level: RelayLogEntry['level'], event: string, fields: Fields): void {
    const repeat = this.repeats.get(key) ?? { quietUntil: 0, count: 0 };
    this.repeats.set(key, repeat);
    repeat.count++;
    if (performance.now() < repeat.quietUntil) return;
    this.log(level, event, { ...fields, count: repeat.count });
    Object.assign(repeat, { quietUntil: performance.now() + QUIET_MS, count: 0 });
  }
}

/** Node's code for an error, or the word in capitals with which Redis begins one. */
export function codeOf(error: unknown): string {
  const { code, message, name } = Object(error) as NodeJS.ErrnoException;
  return code ?? /^[A-Z]{3,}\b/.exec(message)?.[0] ?? name;
}

/** The top of an error's stack, which is all code and no data. */
function placeOf(error: unknown): string | undefined {
  const { stack = '', message = '' } = error instanceof Error ? error : {};
  const frames = stack.slice(stack.indexOf(message) + message.length).match(/(?<=^ +at ).*/gm);
  return frames?.slice(0, 3).join(' < ');
}
