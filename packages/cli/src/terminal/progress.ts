import type { Crabrix } from '@crabrix/sdk';

/** A transfer that is over sooner needs no word. */
const QUIET_MS = 500;
const REDRAW_MS = 100;
/** Where lines cannot be redrawn, as in a log. */
const LINE_MS = 5000;

const megabytes = (bytes: number): string => (bytes / 1e6).toFixed(1);

/** Shows uploads and downloads on stderr. Gives the function that stops and clears it. */
export function showProgress(crabrix: Crabrix): () => void {
  const { stderr } = process;
  let nextAt: number | undefined;
  let isDrawn = false;
  const unsubscribe = crabrix.on('progress', ({ direction, done, total }) => {
    nextAt ??= Date.now() + (stderr.isTTY ? QUIET_MS : LINE_MS);
    if (Date.now() < nextAt || done === total) return;
    nextAt = Date.now() + (stderr.isTTY ? REDRAW_MS : LINE_MS);
    const line = `${direction === 'up' ? 'Sending' : 'Fetching'} ${megabytes(done)} of ${megabytes(total)} MB`;
    isDrawn = stderr.isTTY;
    stderr.write(isDrawn ? `\r\x1b[K${line}\r` : `${line}\n`);
  });
  return () => {
    unsubscribe();
    if (isDrawn) stderr.write('\r\x1b[K');
  };
}
