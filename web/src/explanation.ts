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

const ASK_AGAIN = 'Ask whoever sent the link for a new one, or start a room of your own.';

/** Where the library's wording is meant for programs, the page has its own. Keys are refusal reasons and codes. */
const WORDING: Partial<Record<ErrorCode | (string & {}), Partial<Explanation>>> = {
  INVALID_LINK: { title: 'This link is incomplete' },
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
    next: 'If someone still has it open, it comes back when they reconnect. Otherwise ask for a new link.',
    retry: true,
  },
  seats: { title: 'This room is full' },
  'create-token': { next: "Ask the relay's operator for the token." },
  origin: { title: 'The relay does not answer at this address', hopeless: true },
  CLIENT_UPDATE_REQUIRED: { title: 'This page is out of date', next: 'Reload the page.', retry: true },
  NETWORK_UNREACHABLE: {
    title: 'The relay cannot be reached',
    cause: 'The page loaded, but its WebSocket got no answer. A proxy, a firewall or an extension may be blocking it.',
    next: 'Check your connection, or try another network. If you run this relay, let your proxy pass WebSocket upgrades.',
    hopeless: true,
  },
  RELAY_UNAVAILABLE: { title: 'The relay is unavailable', next: 'Try again shortly.' },
  ROOM_EXPIRED: { next: 'Download the files, or copy them to a new room.' },
  ROOM_BUDGET_EXCEEDED: { next: 'Copy the files to a new room.' },
  RECOVERY_FULL: { next: 'Delete a file for good under “Deleted files”, then try again.' },
  REVISION_CONFLICT: { next: 'Try again.' },
  FILE_NOT_FOUND: { next: 'Someone may have just moved or deleted it.' },
  PROJECT_BLOCKED: { next: 'The list of files says what to fix.' },
  OPERATION_FAILED: { next: 'Try again.' },
};

export function explain(problem: unknown): Explanation {
  const { code, message, action, retryable, details } = CrabrixError.from(problem);
  const plain = {
    title: 'This room cannot be opened',
    cause: message.replace(/^This link is incomplete:/, 'Only part of it arrived:'),
    next: action,
    retry: retryable,
  };
  return { ...plain, ...WORDING[code], ...WORDING[String(details?.reason)] };
}

export function inOneLine(problem: unknown): string {
  const { cause, next } = explain(problem);
  return `${cause} ${next}`;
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
