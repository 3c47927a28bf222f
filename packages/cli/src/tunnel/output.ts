import { stripVTControlCharacters } from 'node:util';
import { relayUrl } from '@crabrix/protocol';

const MAX_ADDRESSES = 8;
const LAST_LINES = 4;
const MAX_LINE_LENGTH = 300;
const MAX_UNFINISHED_LENGTH = 8192;

const ADDRESS = /https:\/\/[^\s"'`<>|\\]+/g;
const CLOUDFLARED_LINE = /^\S+ (?:DBG|INF|WRN|ERR) (.*)/;

function plainAddress(found: string): string[] {
  try {
    return [relayUrl(found.replace(/[.,;:!)\]}]+$/, ''))];
  } catch {
    return [];
  }
}

/** What a tunnel's program has printed: the addresses that may be its own, and its last lines. */
export class TunnelOutput {
  readonly addresses = new Set<string>();
  /** cloudflared has named its address but is not connected yet. A failed DNS lookup now could be cached. */
  isEarly = false;
  private lines: string[] = [];
  private readonly unfinished = { stdout: '', stderr: '' };

  add(stream: 'stdout' | 'stderr', text: string): void {
    const lines = (this.unfinished[stream] + text).split(/[\r\n]/);
    this.unfinished[stream] = (lines.pop() ?? '').slice(-MAX_UNFINISHED_LENGTH);
    for (const line of lines) this.read(stripVTControlCharacters(line).trim());
  }

  get lastWords(): string {
    const lines = [...this.lines, ...Object.values(this.unfinished).map(stripVTControlCharacters)].filter(Boolean);
    return lines
      .slice(-LAST_LINES)
      .map((line) => line.slice(0, MAX_LINE_LENGTH))
      .join(' / ');
  }

  private read(line: string): void {
    if (!line) return;
    this.lines = [...this.lines.slice(1 - LAST_LINES), line];
    const logged = CLOUDFLARED_LINE.exec(line)?.[1];
    if (logged?.startsWith('Registered tunnel connection')) this.isEarly = false;
    // cloudflared also logs the addresses of its terms and manuals. Its own stands alone in a box.
    if (logged !== undefined && !/^\|\s+https:\S+\s+\|$/.test(logged)) return;
    if (logged) this.isEarly = true;
    for (const address of (line.match(ADDRESS) ?? []).flatMap(plainAddress)) {
      if (this.addresses.size < MAX_ADDRESSES) this.addresses.add(address);
    }
  }
}
