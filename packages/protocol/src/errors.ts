/** Every error code, with whether the same call may succeed later and the usual next step. */
const CODES = {
  INVALID_LINK: [false, 'Ask for the link again and copy all of it, including the part after #.'],
  INVALID_ARGUMENT: [false, 'Correct the argument and call again.'],
  NOT_CONNECTED: [false, 'Create a room, or connect to one with its link.'],
  ROOM_EXPIRED: [false, 'If you were in the room, take a snapshot and create a new room from its files.'],
  ROOM_NOT_FOUND: [false, 'Ask whoever shared the link for a new one.'],
  ACCESS_DENIED: [false, 'Ask the creator of the room for a link with the rights you need.'],
  READ_ONLY: [false, 'Ask for an edit link, or copy the files to a new room.'],
  PARTICIPANT_LIMIT_REACHED: [true, 'Wait for someone to leave, or ask for a view link.'],
  ROOM_BUDGET_EXCEEDED: [false, 'Take a snapshot and create a new room with the same files.'],
  LIMIT_EXCEEDED: [false, 'Send less, or use a relay with higher limits.'],
  RATE_LIMITED: [true, 'Wait a moment and try again.'],
  REVISION_CONFLICT: [true, 'Call again with the current revision, or with merge: true to keep both changes.'],
  EDIT_NOT_APPLICABLE: [false, 'Read the file and give an oldText that matches exactly once.'],
  FILE_NOT_FOUND: [false, 'Check the path or ID against the files in status.'],
  CONTENT_MISSING: [true, 'Ask an editor who had the files to reconnect, which uploads them again, or delete them.'],
  PATH_CONFLICT: [false, 'Choose another path, or move the file that has it.'],
  RECOVERY_FULL: [false, 'Purge a file from the recovery list, then delete again.'],
  PLAN_CHANGED: [false, 'Plan these operations again and use the new planHash.'],
  OPERATION_ID_CONFLICT: [false, 'Use a new operationId for different operations.'],
  OUTCOME_UNKNOWN: [false, 'Once reconnected, read the project to see whether the change landed.'],
  UNSUPPORTED_ROOM_FORMAT: [false, 'Omit format, or pass 2.'],
  CLIENT_UPDATE_REQUIRED: [false, 'Use the same version of Crabrix as the relay.'],
  NETWORK_UNREACHABLE: [true, 'Check the address and the network; `crabrix doctor` shows which step fails.'],
  TLS_ERROR: [false, "Check the relay's certificate. To trust a private authority, set NODE_EXTRA_CA_CERTS."],
  PROXY_ERROR: [true, 'Check HTTPS_PROXY, or add the host of the relay to NO_PROXY.'],
  RELAY_UNAVAILABLE: [true, 'Try again shortly; `crabrix doctor` checks the relay.'],
  PROJECT_BLOCKED: [false, 'Fix what status lists under blocked, then run again.'],
  RUNTIME_GRANT_REQUIRED: [false, 'Request the runtime and wait for its person to approve.'],
  RUNTIME_UNAVAILABLE: [true, 'List the runtime clients and choose one that is ready.'],
  BRIDGE_CLOSED: [false, 'Start a new client and connect again.'],
  OPERATION_FAILED: [false, 'Check the status, then try again.'],
} as const satisfies Record<string, readonly [retryable: boolean, action: string]>;

export type ErrorCode = keyof typeof CODES;

export const ERROR_CODES = Object.keys(CODES) as ErrorCode[];

export interface ErrorData {
  code: ErrorCode;
  message: string;
  /** Whether the same call may succeed later. */
  retryable: boolean;
  /** The next step. */
  action: string;
  details?: Record<string, unknown>;
}

/** Links' tokens, even cut ones, and creator keys. One given in the wrong place would come back in the complaint. */
export function withoutSecrets(text: string): string {
  return text.replace(/(?<=\/r\/?(?:#|%23))2[0-9A-Za-z]+|\b2[cev](?=[0-9a-z]*[A-Z])[0-9A-Za-z]{49,}/g, '…');
}

export class CrabrixError extends Error implements ErrorData {
  override readonly name = 'CrabrixError';
  readonly code: ErrorCode;
  readonly retryable: boolean;
  readonly action: string;
  readonly details?: Record<string, unknown>;

  constructor(
    code: ErrorCode,
    message: string,
    options: Partial<Pick<ErrorData, 'retryable' | 'action' | 'details'>> & ErrorOptions = {},
  ) {
    super(withoutSecrets(message), options);
    this.code = code;
    this.retryable = options.retryable ?? CODES[code][0];
    this.action = options.action ?? CODES[code][1];
    const safe = ([name, value]: [string, unknown]) => [
      name,
      typeof value === 'string' ? withoutSecrets(value) : value,
    ];
    this.details = options.details && Object.fromEntries(Object.entries(options.details).map(safe));
  }

  /** Keeps a `CrabrixError`, and wraps anything else as `OPERATION_FAILED`. */
  static from(cause: unknown): CrabrixError {
    if (cause instanceof CrabrixError) return cause;
    return new CrabrixError('OPERATION_FAILED', cause instanceof Error ? cause.message : String(cause), { cause });
  }

  toJSON(): ErrorData {
    const { code, message, retryable, action, details } = this;
    return { code, message, retryable, action, ...(details && { details }) };
  }
}
