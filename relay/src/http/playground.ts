import type { RequestListener } from 'node:http';
import type { Readable } from 'node:stream';
import sirv from 'sirv';

/** Serves the built page from a folder, with the files that were compressed ahead of time. */
export function playgroundFiles(folder: string): RequestListener {
  const serve = sirv(folder, {
    // Looks files up on each request, so that a relay which outlives an upgrade serves the new ones whole.
    dev: true,
    brotli: true,
    gzip: true,
    etag: true,
    setHeaders: (response, path) =>
      response.setHeader(
        'Cache-Control',
        path.startsWith('/assets/') ? 'public, max-age=31536000, immutable' : 'no-cache',
      ),
  });
  return (request, response) => {
    // sirv throws on a backward range or a file that has gone, and leaves a file open when its reader hangs up.
    request.headers.range = undefined;
    response.once('pipe', (file: Readable) => {
      file.on('error', () => response.destroy());
      request.socket.once('close', destroy);
      file.once('close', () => request.socket.off('close', destroy));
      function destroy(): void {
        file.destroy();
      }
    });
    serve(request, response);
  };
}
