import { X509Certificate } from 'node:crypto';
import { createServer, IncomingMessage, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { createSecureContext } from 'node:tls';
import { CrabrixError } from '@crabrix/protocol';
import type { RelayLimits } from '../limits.ts';
import { codeOf } from '../monitor.ts';
import type { RelayTls } from '../options.ts';

/** The first certificate of the chain, once it is known to belong to the key. */
export function certificateOf({ cert, key }: RelayTls): X509Certificate {
  try {
    createSecureContext({ cert, key: key || 'missing' });
    return new X509Certificate(cert);
  } catch (cause) {
    throw new CrabrixError('TLS_ERROR', `The certificate and key cannot be used (${codeOf(cause)}).`, {
      action: 'Give a PEM certificate chain and the unencrypted PEM key that belongs to it.',
    });
  }
}

/**
 * Some HTTP clients offer an upgrade to HTTP/2 with every request, and Node would hand those to the WebSocket
 * listener. It decides by reading `upgrade` back from the request.
 */
class Request extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

/** A server on which no connection can linger without asking for something, or without taking the answer. */
export function httpServer(limits: RelayLimits, tls: RelayTls | undefined): Server {
  const patienceMs = limits.maxJoinSeconds * 1000;
  const options = {
    IncomingMessage: Request as typeof IncomingMessage,
    headersTimeout: patienceMs,
    requestTimeout: patienceMs,
    connectionsCheckingInterval: Math.min(5000, patienceMs / 2),
  };
  const server = tls
    ? createSecureServer({ ...options, cert: tls.cert, key: tls.key, handshakeTimeout: patienceMs })
    : createServer(options);
  return server.setTimeout(3 * patienceMs);
}
