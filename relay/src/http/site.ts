import type { X509Certificate } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { CrabrixError, isLoopback } from '@crabrix/protocol';

/** With one of these as the sub-path, a request would read differently with and without the prefix. */
const OWN_PATHS = /^\/(r|socket|meta|assets|toolchain|index\.html)(\/|$)/;

/** The names, origins and sub-path under which a relay answers. */
export class Site {
  /** Empty, or the public URL's path with no slash at the end. */
  prefix = '';
  /** Set when the relay itself speaks TLS. */
  certificate: X509Certificate | undefined;
  private public: URL | undefined;

  constructor(publicUrl: string) {
    if (publicUrl) this.moveTo(publicUrl);
  }

  moveTo(publicUrl: string): void {
    const url = new URL(publicUrl);
    const prefix = url.pathname.replace(/\/$/, '');
    if (OWN_PATHS.test(prefix)) {
      throw new CrabrixError('INVALID_ARGUMENT', `The relay uses the path ${prefix} itself.`, {
        action: 'Give the public URL another path, such as /crabrix.',
      });
    }
    this.public = url;
    this.prefix = prefix;
  }

  /** False for any name that a stranger's DNS could point here. An IP address is not such a name. */
  knowsHost(request: IncomingMessage): boolean {
    const name = this.addressed(request)?.hostname;
    if (!name) return false;
    if (name === this.public?.hostname || isLoopback(name) || isIP(name.replace(/^\[|\]$/g, ''))) return true;
    return !!this.certificate?.checkHost(name);
  }

  /** Programs send no origin. A page must be the relay's own: the same scheme, host and port. */
  knowsOrigin(request: IncomingMessage): boolean {
    const { origin } = request.headers;
    if (origin === undefined || origin === this.public?.origin) return true;
    const addressed = this.addressed(request);
    const isPublicName = addressed?.hostname === this.public?.hostname && !isLoopback(addressed?.hostname ?? '');
    return origin === addressed?.origin && !isPublicName;
  }

  /** The path within the relay, whether or not a proxy took the prefix off. Empty for the bare prefix. */
  locate({ url = '/' }: IncomingMessage): { path: string; query: string; prefixed: boolean } {
    const [whole = '', query = ''] = url.replace(/^\/+/, '/').split('?');
    const prefixed = `${whole}/`.startsWith(`${this.prefix}/`);
    return { path: prefixed ? whole.slice(this.prefix.length) : whole, query, prefixed };
  }

  private addressed({ headers: { host = '' } }: IncomingMessage): URL | undefined {
    const address = `${this.certificate ? 'https' : 'http'}://${host}`;
    return /^[\w.:[\]-]+$/.test(host) && URL.canParse(address) ? new URL(address) : undefined;
  }
}
