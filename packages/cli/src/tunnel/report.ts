import type { Crabrix, Handoff } from '@crabrix/sdk';
import type { TunnelState } from '@crabrix/sdk/control';
import { counted, note, printJson } from '../terminal/output.ts';

/** Quotes for a POSIX shell. PowerShell reads it the same way, unless the word has a quote in it. */
function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** For a link that works on this machine only: this very command, as it would give one that works anywhere. */
export function reachRemark({ reach }: Pick<Handoff, 'reach'>): string | undefined {
  if (reach === 'network') return undefined;
  const [command = '', ...rest] = process.argv.slice(2);
  const again = ['crabrix', command, '--public', ...rest].map(quoted).join(' ');
  return `Each link works on this machine only. For links that work anywhere, run: ${again}`;
}

export function describeTunnel({ up, address, error, program, pid, rooms }: TunnelState & { rooms: number }): string {
  if (up) return `${address} leads to ${counted(rooms, 'room')}, through ${program} (process ${pid}).`;
  return error ? `${program} is down, and will be tried again. ${error.message}` : `${program} is starting.`;
}

/** For a command that stays in its room: says when the tunnel is lost and back, and prints the new links. */
export function reportTunnel(crabrix: Crabrix, json = false): void {
  crabrix.on('tunnel', ({ up, moved, link, viewLink, error }) => {
    if (json) printJson({ event: 'tunnel', up, moved, link, viewLink, error });
    else if (error) note(`The tunnel is down, and visitors are waiting for it. ${error.message}`);
    else if (!moved) note('The tunnel is back, and the links work again.');
    else {
      note('The tunnel is back under a new address. Hand out these links; an open tab takes one without losing work.');
      for (const each of [link, viewLink]) if (each) console.log(each);
    }
  });
}
