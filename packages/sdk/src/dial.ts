import { type Bytes, CrabrixError, isLoopback } from '@crabrix/protocol';
import type { Dial } from '@crabrix/room';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { getProxyForUrl } from 'proxy-from-env';
import { WebSocket } from 'ws';

const CLOSE_MS = 500;
const TLS_CODES = /^(ERR_TLS_|ERR_SSL_|EPROTO$|UNABLE_TO_|INVALID_(CA|PURPOSE)$|HOSTNAME_MISMATCH$)|CERT/;

/** The step of connecting that failed. It is `details.step` of the error. */
export type Step = 'dns' | 'refused' | 'timeout' | 'network' | 'tls' | 'proxy' | 'not-a-relay';

/** The proxy that the environment names for a relay. Loopback is never proxied. */
export function proxyFor(address: string): string | undefined {
  const url = new URL(address.replace(/^ws/, 'http'));
  return (!isLoopback(url.hostname) && getProxyForUrl(url.href)) || undefined;
}

function proxyError(what: string): CrabrixError {
  // The proxy's address stays out, since it may hold a password.
  return new CrabrixError('PROXY_ERROR', `The proxy ${what}.`, { details: { step: 'proxy' } });
}

function networkError(host: string, { code = '' }: NodeJS.ErrnoException): CrabrixError {
  const at = (step: Step): { details: { step: Step; errno: string } } => ({ details: { step, errno: code } });
  if (TLS_CODES.test(code)) return new CrabrixError('TLS_ERROR', `TLS with ${host} failed (${code}).`, at('tls'));
  if (code.startsWith('HPE_')) {
    return new CrabrixError('RELAY_UNAVAILABLE', `${host} answers, but not in HTTP.`, at('not-a-relay'));
  }
  switch (code) {
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return new CrabrixError('NETWORK_UNREACHABLE', `DNS has no address for ${host}.`, at('dns'));
    case 'ECONNREFUSED':
      return new CrabrixError(
        'RELAY_UNAVAILABLE',
        `${host} refused the connection: no relay runs there.`,
        at('refused'),
      );
    case 'ETIMEDOUT':
      return new CrabrixError('NETWORK_UNREACHABLE', `${host} does not answer.`, at('timeout'));
    default:
      return new CrabrixError(
        'NETWORK_UNREACHABLE',
        `The connection to ${host} failed (${code || 'cut'}).`,
        at('network'),
      );
  }
}

export const dial: Dial = (url, listener) => {
  const { host } = new URL(url);
  const proxy = proxyFor(url);
  if (proxy && !(URL.canParse(proxy) && /^https?:/i.test(proxy))) {
    queueMicrotask(() => listener.closed(proxyError('variable is not an http or https URL')));
    return { send() {}, close() {} };
  }
  const aborter = new AbortController();
  let cause: CrabrixError | undefined;
  let awaitsProxy = !!proxy;
  const options: WebSocket.ClientOptions & { closeTimeout: number } = {
    agent: proxy ? new HttpsProxyAgent(proxy, { signal: aborter.signal }) : undefined,
    perMessageDeflate: false,
    closeTimeout: CLOSE_MS,
    finishRequest(request) {
      request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        awaitsProxy = false;
        if (statusCode !== 200) cause = proxyError(`answered ${statusCode} when asked to connect to ${host}`);
      });
      request.end();
    },
  };
  const socket = new WebSocket(url, options);
  socket.on('message', (data) => listener.message(data as Bytes));
  socket.on('unexpected-response', (_request, { statusCode }) => {
    cause ??= new CrabrixError('RELAY_UNAVAILABLE', `${host} answered HTTP ${statusCode} in place of a WebSocket.`, {
      action: 'Check the address, and that a proxy in front of the relay passes WebSocket upgrades.',
      details: { step: 'not-a-relay', httpStatus: statusCode },
    });
    socket.terminate();
  });
  socket.on('error', (error: NodeJS.ErrnoException) => {
    cause ??= awaitsProxy ? proxyError(`cannot be reached (${error.code ?? 'cut'})`) : networkError(host, error);
  });
  socket.on('close', () => listener.closed(cause));
  return {
    send: (frame) => socket.send(frame),
    close() {
      socket.close();
      if (awaitsProxy) aborter.abort();
    },
  };
};
