import { type Bytes, fromHex, toHex } from '@crabrix/protocol';
import { ownName } from './preferences.ts';
import type { Session } from './room/session.ts';
import { tabStore } from './storage.ts';

/*
 * A tab that moves to its room's new address changes origin, and no storage follows it. What it needs there goes
 * behind the link's token, in the fragment, which no server sees. A creator key never does.
 */

const MARK = '&moved=1&';

export interface Handover {
  seatSecret: Bytes | undefined;
  fileId: string | undefined;
  typing: Bytes | undefined;
  /** Call once the typing is saved. */
  forget(): void;
}

export function addressWith(link: string, { room, fileId }: Session): string {
  const typing = toHex(room.unsentTyping() ?? new Uint8Array());
  const fields = { seat: toHex(room.seatSecret), name: ownName.value, file: fileId.value ?? '', typing };
  return link + MARK + new URLSearchParams(fields);
}

/** Takes it out of the address bar, from where links are copied, and keeps it over a reload until it is forgotten. */
export function takeHandover(): Handover | undefined {
  const [link = '', brought] = location.href.split(MARK);
  const key = `handover.${new URL(link).hash}`;
  const fields = new URLSearchParams(brought ?? tabStore.get(key));
  if (!fields.has('seat')) return undefined;
  if (brought) {
    tabStore.set(key, brought);
    history.replaceState(null, '', link);
    ownName.value = fields.get('name') || ownName.value;
  }
  const bytes = (name: string, shape: RegExp): Bytes | undefined => {
    const hex = fields.get(name) ?? '';
    return shape.test(hex) && hex.length % 2 === 0 ? fromHex(hex) : undefined;
  };
  return {
    seatSecret: bytes('seat', /^[0-9a-f]{32}$/),
    fileId: fields.get('file') || undefined,
    typing: bytes('typing', /^[0-9a-f]+$/),
    forget: () => tabStore.set(key, undefined),
  };
}
