import { CrabrixError, type ErrorCode } from '@crabrix/protocol';

export interface Explanation {
  title: string;
  cause: string;
  next: string;
  /** Whether the same thing may work a little later. */
  retry?: boolean;
  /** Whether this page cannot start a room either. */
  hopeless?: boolean;
}

/** An error that is already in words for a person. */
export class Explained extends Error {
  constructor(
    cause: string,
    readonly next = '',
  ) {
    super(cause);
  }
}

const ASK_AGAIN = 'Ask whoever sent the link for a new one, or start a room of your own.';
const RELOAD = 'Reload the page once you are online.';

/** As Chromium, Firefox and Safari say that a part of the page did not arrive. */
const FAILED_IMPORT = /dynamically imported module|importing a module script|unable to preload/i;

/** The library's next steps are for programs, so the page has its own. Keys are refusal reasons and codes. */
const WORDING: Partial<Record<ErrorCode | (string & {}), Partial<Explanation>>> = {
  INVALID_LINK: {
    title: 'This link is incomplete',
    next: 'Ask for the link again and copy all of it, including the part after #.',
  },
  expired: {
    title: 'This room has expired',
    cause: 'Rooms are temporary. This one reached the end of its lifetime, and the relay has erased it.',
    next: ASK_AGAIN,
  },
  ended: {
    title: 'This room was ended',
    cause: 'Its creator ended it, and the relay has erased it.',
    next: ASK_AGAIN,
  },
  unknown: {
    title: 'This room was not found',
    cause: 'The relay has no such room. It may have restarted.',
    next: 'If someone still has it open, it comes back when they reconnect. Otherwise ask for a new link.',
    retry: true,
  },
  seats: { title: 'This room is full', next: 'Try again when someone has left.' },
  'create-token': { next: "Ask the relay's operator for the token." },
  'join-only': {
    title: 'Rooms cannot be started here',
    next: 'Ask its owner for a room’s link. If that is you, run crabrix pair --public in your project.',
    hopeless: true,
  },
  origin: {
    title: 'The relay does not answer at this address',
    next: 'If you run this relay, start it with --public-url set to this address.',
    hopeless: true,
  },
  lifetime: { next: 'Choose a shorter lifetime.' },
  budget: { next: 'End a room that you no longer need, or wait for one to expire.' },
  CLIENT_UPDATE_REQUIRED: { title: 'This page is out of date', next: 'Reload the page.', retry: true },
  NETWORK_UNREACHABLE: {
    title: 'The relay cannot be reached',
    cause: 'The page loaded, but its WebSocket got no answer. A proxy, a firewall or an extension may be blocking it.',
    next: 'Check your connection, or try another network. If you run this relay, let your proxy pass WebSocket upgrades.',
    hopeless: true,
  },
  RELAY_UNAVAILABLE: { title: 'The relay is unavailable', next: 'Try again shortly.' },
  RATE_LIMITED: { next: 'Wait a moment and try again.' },
  ACCESS_DENIED: { next: 'Ask the creator of the room.' },
  READ_ONLY: { next: 'Ask for an edit link, or download the files.' },
  NOT_CONNECTED: { cause: 'This page has left the room.', next: RELOAD },
  ROOM_EXPIRED: { next: 'Download the files to keep them.' },
  ROOM_BUDGET_EXCEEDED: { next: 'Download the files, and go on in a new room.' },
  INVALID_ARGUMENT: { next: '' },
  PATH_CONFLICT: { next: 'Choose another path, or move the file that has it.' },
  RECOVERY_FULL: {
    cause: '“Deleted files” has no room for more.',
    next: 'Delete a file there for good, then try again.',
  },
  REVISION_CONFLICT: { cause: 'Someone changed the project at the same moment, so nothing was done.' },
  FILE_NOT_FOUND: { cause: 'That file is no longer there.', next: 'Someone may have just moved or deleted it.' },
  OUTCOME_UNKNOWN: {
    cause: 'The connection was lost before the relay confirmed that.',
    next: 'Once you are back, look whether it was done.',
  },
  CONTENT_MISSING: { next: 'It comes back when an editor who has it is in the room.' },
  locked: {
    title: 'This room is locked',
    cause: 'Its creator has locked it, so nobody new can enter.',
    next: 'Ask them to unlock it, then try again.',
    retry: true,
  },
  removed: {
    title: 'You were removed from this room',
    cause: 'Its creator removed you, and the link no longer lets you in.',
    next: 'Ask them if that was a mistake.',
  },
  PROJECT_BLOCKED: { next: 'The list of files says what to fix.' },
  RUNTIME_GRANT_REQUIRED: { cause: 'You no longer have leave to run on that device.', next: 'Run again to ask anew.' },
  RUNTIME_UNAVAILABLE: { next: 'Try again, or choose another device under “Run on”.' },
};

/** Parts of the library's sentences that only a program has a use for. */
const REWORDING: [RegExp, string][] = [
  [/^This link is incomplete:/, 'Only part of it arrived:'],
  [/^Operation \d+ \(\w+\): /, ''],
  [/^The host or the controller left/, 'The other device left'],
  [/^No host in the room has that fingerprint/, 'That device is no longer here'],
  [/^Nobody in the room has that participant ID/, 'They have left already'],
  [/not cross-origin isolated.*/, '$& Open it in a tab of its own, and let any proxy pass on its headers.'],
  [/^The host failed to handle the call/, 'The other device could not do that'],
  [/^The host's /, "The other device's "],
  [/\bThis client /, 'This page '],
  [/; the limit for one call is /, '; the limit at one time is '],
];

export function explain(problem: unknown): Explanation {
  const title = 'This room cannot be opened';
  if (problem instanceof Explained) return { title, cause: problem.message, next: problem.next };
  const { code, message, action, retryable, details } = CrabrixError.from(problem);
  if (FAILED_IMPORT.test(message)) {
    return { title: 'This page did not load', cause: 'A part of this page did not arrive.', next: RELOAD, retry: true };
  }
  const plain = {
    title,
    cause: REWORDING.reduce((text, [pattern, words]) => text.replace(pattern, words), message),
    // A limit's own step names the flag that raises it.
    next: code === 'LIMIT_EXCEEDED' ? action.replace(/^Spread them over several calls/, 'Take fewer') : 'Try again.',
    retry: retryable,
  };
  return { ...plain, ...WORDING[code], ...WORDING[String(details?.reason)] };
}

export function inOneLine(problem: unknown): string {
  const { cause, next } = explain(problem);
  return `${cause} ${next}`.trim();
}

/** Why this browser cannot open any room, if it cannot. */
export async function missingCrypto(): Promise<Explanation | undefined> {
  if (!crypto.subtle) {
    return {
      title: 'This page needs HTTPS',
      cause: `Crabrix encrypts everything in your browser, and browsers offer no encryption (WebCrypto) to a plain http:// address such as ${location.host}.`,
      next: 'Ask for an https:// link. If you run this relay, open it as localhost on its own machine, or give it a certificate or a tunnel as docs/hosting.md shows.',
      hopeless: true,
    };
  }
  try {
    await crypto.subtle.generateKey('Ed25519', false, ['sign']);
    return undefined;
  } catch {
    return {
      title: 'This browser is too old',
      cause: 'Crabrix signs every edit with Ed25519, which this browser’s WebCrypto lacks.',
      next: 'Update the browser, or open the link in a current Chrome, Edge, Firefox or Safari.',
      hopeless: true,
    };
  }
}
