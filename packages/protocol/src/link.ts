import { concat, fromHex, toHex } from './bytes.ts';
import type { Bytes } from './crypto/platform.ts';
import { TokenFormat } from './crypto/token.ts';
import { CrabrixError } from './errors.ts';
import { PROTOCOL_VERSION } from './wire/frames.ts';

export type Link = {
  /** The relay's public URL, with no slash at the end. */
  relay: string;
  roomId: string;
  /** Milliseconds since 1970, in whole seconds. */
  expiresAt: number;
} & ({ mode: 'edit'; secret: Bytes } | { mode: 'view'; contentKey: Bytes; viewToken: Bytes });

/** Whether a link works for people on other machines. */
export type Reach = 'this-machine' | 'network';

const EDIT_TOKEN = new TokenFormat('2e', 16 + 4 + 32);
const VIEW_TOKEN = new TokenFormat('2v', 16 + 4 + 32 + 16);
const MAX_LINK_LENGTH = 4096;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/.test(hostname);
}

export function reachOf(relay: string): Reach {
  return isLoopback(new URL(relay).hostname) ? 'this-machine' : 'network';
}

export function socketUrl(relay: string): string {
  return `${relay.replace(/^http/, 'ws')}/socket?protocol=${PROTOCOL_VERSION}`;
}

/** Checks a relay's address and gives its plain form. The address is never repeated, since it may be a whole link. */
export function relayUrl(address: string, code: 'INVALID_ARGUMENT' | 'INVALID_LINK' = 'INVALID_ARGUMENT'): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new CrabrixError(code, "The relay's address is not a plain http(s) URL.", {
      action: 'Use an address such as https://crabrix.example.com, with no password, query or fragment.',
    });
  }
  if (url.protocol === 'http:' && !isLoopback(url.hostname)) {
    throw new CrabrixError(code, `Plain http is accepted only on this machine, not for ${url.host}.`, {
      action: 'Reach the relay over https; docs/hosting.md shows how to set that up.',
    });
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function formatLink(link: Link): string {
  const expiry = new Uint8Array(4);
  new DataView(expiry.buffer).setUint32(0, link.expiresAt / 1000);
  const room = concat(fromHex(link.roomId), expiry);
  const token =
    link.mode === 'edit'
      ? EDIT_TOKEN.write(concat(room, link.secret))
      : VIEW_TOKEN.write(concat(room, link.contentKey, link.viewToken));
  return `${link.relay}/r#${token}`;
}

function invalid(message: string): CrabrixError {
  return new CrabrixError('INVALID_LINK', message);
}

/** Reads a link as chat programs, mail and terminals pass it on: wrapped, quoted, bracketed or escaped. */
export function parseLink(input: string): Link {
  if (input.length > MAX_LINK_LENGTH) throw invalid('This text is too long to be a Crabrix link.');
  // Quoted mail starts each wrapped line with ">".
  const joined = input.replace(/\n[> ]+|[\s\p{Cf}]+/gu, '');
  // The last address before the token, so that "[https://…](https://…/r#…)" gives the second.
  const match = /(https?:\/\/(?:(?!https?:\/\/)[^#])+?)\/r\/?(?:\?[^#]*)?(?:#|%23)([0-9A-Za-z]*)/i.exec(joined);
  if (!match) {
    throw /https?:\/\/.+\/r\W*$/i.test(joined)
      ? invalid('This link is incomplete: the part after # is missing.')
      : invalid('This is not a Crabrix link, or it is incomplete. A link looks like https://host/r#token.');
  }
  const [, address = '', token = ''] = match;
  const format = token.startsWith(VIEW_TOKEN.prefix) ? VIEW_TOKEN : EDIT_TOKEN;
  if (token.length < format.length) throw invalid('This link is incomplete: its end has been cut off.');
  const payload = format.read(token.slice(0, format.length));
  if (!payload) throw invalid('This link is mistyped or incomplete: its checksum does not match.');

  const room = {
    relay: relayUrl(address, 'INVALID_LINK'),
    roomId: toHex(payload.subarray(0, 16)),
    expiresAt: new DataView(payload.buffer).getUint32(16) * 1000,
  };
  return format === EDIT_TOKEN
    ? { ...room, mode: 'edit', secret: payload.slice(20) }
    : { ...room, mode: 'view', contentKey: payload.slice(20, 52), viewToken: payload.slice(52) };
}
