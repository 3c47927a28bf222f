import { CrabrixError } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import { MAX_ARGUMENT_LENGTH, MAX_ARGUMENTS, MAX_BREAKPOINTS, MAX_STDIN_LENGTH } from '../limits.ts';
import { jobOptions } from '../rpc/messages.ts';
import type { JobOptions, Operation } from './engine.ts';

export interface Order extends JobOptions {
  operation: Operation;
  /** A revision, or `latest` for what the host has. Leave it out for what this participant sees, typing included. */
  revision?: string;
}

const CARGO_NAME = 'is a name as Cargo.toml spells it';
const RULES: Record<string, string> = {
  package: CARGO_NAME,
  bin: CARGO_NAME,
  example: CARGO_NAME,
  features: `is a list of at most ${MAX_ARGUMENTS} names, one feature to each`,
  args: `is a list of at most ${MAX_ARGUMENTS} texts of up to ${MAX_ARGUMENT_LENGTH} characters`,
  filter: "is part of a test's name. Flags for the test harness go in args",
  breakpoints: "is a list of files' paths, each with a line counted from 1",
};

/** The options alone, once they are known to be ones that any host takes. */
export function checkOptions(options: JobOptions): JobOptions {
  const { stdin = '', breakpoints = [] } = options;
  if (stdin.length > MAX_STDIN_LENGTH || breakpoints.length > MAX_BREAKPOINTS) {
    const limits = `${MAX_STDIN_LENGTH} characters of stdin and ${MAX_BREAKPOINTS} breakpoints`;
    throw new CrabrixError('LIMIT_EXCEEDED', `A job takes at most ${limits}.`, { action: 'Send less.' });
  }
  const { data, error } = jobOptions.safeParse(options);
  if (data && breakpoints.every(({ line }) => line >= 1)) return data;
  const option = String(error?.issues[0]?.path[0] ?? 'breakpoints');
  throw new CrabrixError('INVALID_ARGUMENT', `${option} ${RULES[option] ?? 'is true or false'}.`);
}

export function checkOrder(room: Room, order: Order): JobOptions {
  if (order.operation === 'format' && room.link.mode !== 'edit') {
    throw new CrabrixError('READ_ONLY', 'Formatting changes files, which a viewer cannot do.', {
      action: 'Ask for an edit link.',
    });
  }
  if (order.bin && order.example) throw new CrabrixError('INVALID_ARGUMENT', 'Give bin or example, not both.');
  return checkOptions(order);
}
