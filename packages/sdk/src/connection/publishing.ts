import { writeFileSync } from 'node:fs';
import { type Link, reachOf } from '@crabrix/protocol';
import type { Room } from '@crabrix/room';
import type { CrabrixOptions } from '../types/rooms.ts';
import { relayFile, type TunnelLaunch } from './control.ts';
import { configuredRelay } from './local-relay.ts';
import { PublicAddress } from './public-address.ts';

const FIRST_USE_NOTICE =
  "The tunnel's operator serves the page to your visitors. It carries only ciphertext, but it could alter the page, " +
  'and so get the key of whoever opens a link in a browser. To be the operator yourself, use --tunnel with your own server.';

export function tunnelLaunch(command: string | undefined): TunnelLaunch {
  const { CRABRIX_LINK, CRABRIX_CREATOR_KEY, CRABRIX_CREATE_TOKEN, ...env } = process.env;
  return { command: command || process.env.CRABRIX_TUNNEL || undefined, cwd: process.cwd(), env };
}

/** Gives the notice to this user's first caller only. */
export function firstUseNotice(): string | undefined {
  try {
    writeFileSync(relayFile('tunnel', 'noticed'), '', { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return undefined;
  }
  return FIRST_USE_NOTICE;
}

/** The same link on loopback, if this machine has published its room. */
export async function nearestLink(link: Link): Promise<Link> {
  const published = await PublicAddress.find(link, new AbortController().signal);
  published?.close();
  return published?.localLink ?? link;
}

/** Publishes a new room if the options ask for that or name a public relay. A room that cannot be is ended. */
export async function publish(
  room: Room,
  options: CrabrixOptions,
  signal: AbortSignal,
): Promise<PublicAddress | undefined> {
  if (reachOf(room.link.relay) === 'network') return undefined;
  try {
    if (options.public || options.tunnel)
      return await PublicAddress.publish(room.link, tunnelLaunch(options.tunnel), signal);
    return configuredRelay(options) ? await PublicAddress.ifStanding(room.link, signal) : undefined;
  } catch (error) {
    await room.rights.end().catch(() => room.leave());
    throw error;
  }
}
