import type { Agent } from 'node:http';
import { isIP } from 'node:net';
import { type Bytes, CrabrixError, type ErrorCode, isLoopback } from '@crabrix/protocol';
import type { Dial } from '@crabrix/room';
import { getProxyForUrl } from 'proxy-from-env';
import { WebSocket } from 'ws';

const CLOSE_MS = 500;
const TLS_CODES = /^(ERR_TLS_|ERR_SSL_|EPROTO$|UNABLE_TO_|INVALID_(CA|PURPOSE)$|HOSTNAME_MISMATCH$)|CERT/;

/** The step of connecting that failed is `details.step` of the error. `details.passed` lists `dns` and `tls` once done. */
export type Step = 'dns' | 'refused' | 'timeout' | 'network' | 'tls' | 'proxy' | 'not-a-relay';

const CODES: Record<Step, ErrorCode> = {
  dns: 'NETWORK_UNREACHABLE',
  refused: 'RELAY_UNAVAILABLE',
  timeout: 'NETWORK_UNREACHABLE',
  network: 'NETWORK_UNREACHABLE',
  tls: 'TLS_ERROR',
  proxy: 'PROXY_ERROR',
  'not-a-relay': 'RELAY_UNAVAILABLE',
};

/** The proxy that the environment names for a relay. Loopback is never proxied. */
export function proxyFor(address: string): string | undefined {
  const url = new URL(address.replace(/^ws/, 'http'));
  const proxy = !isLoopback(url.hostname) && getProxyForUrl(url.href);
  if (!proxy) return undefined;
  // To curl and Git a bare host:port is a plain HTTP proxy; the library would put https:// before it.
  return Object.values(process.env).includes(proxy) ? proxy : proxy.replace(/^https:/, 'http:');
}

/** An @ after the host means that a password's unescaped / or # has put part of it in the host's place. */
function isUsableProxy(proxy: string): boolean {
  return URL.canParse(proxy) && /^https?:\/\/[^/?#]+([/?#][^@]*)?$/i.test(proxy);
}

function classify(host: string, code = 'cut'): [Step, string] {
  if (TLS_CODES.test(code)) return ['tls', `TLS with ${host} failed (${code}).`];
  if (code.startsWith('HPE_')) return ['not-a-relay', `${host} answers, but not in HTTP.`];
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return ['dns', `DNS has no address for ${host}.`];
  if (code === 'ECONNREFUSED') return ['refused', `${host} refused the connection: no relay runs there.`];
  if (code === 'ETIMEDOUT') return ['timeout', `${host} does not answer.`];
  return ['network', `The connection to ${host} failed (${code}).`];
}

export const dial: Dial = (url, listener, { unref } = { unref: false }) => {
  const { host, hostname } = new URL(url);
  const proxy = proxyFor(url);
  const passed: Step[] = [];
  // No message names the proxy, whose address may hold a password.
  const failure = (step: Step, message: string, details?: object, action?: string): CrabrixError =>
    new CrabrixError(CODES[step], message, { action, details: { step, passed, ...details } });
  if (proxy && !isUsableProxy(proxy)) {
    const action = 'Set HTTPS_PROXY to http://host:port, and percent-encode any / ? or # in its password.';
    queueMicrotask(() => listener.closed(failure('proxy', 'The proxy is not an http or https URL.', {}, action)));
    return { send() {}, close() {} };
  }
  const aborter = new AbortController();
  let cause: CrabrixError | undefined;
  let awaits: 'proxy' | 'dns' | 'upgrade' | 'greeting' | undefined = proxy ? 'proxy' : 'dns';
  if (!proxy && isIP(hostname.replace(/^\[|\]$/g, ''))) awaits = 'upgrade';

  const options: WebSocket.ClientOptions & { closeTimeout: number } = {
    perMessageDeflate: false,
    closeTimeout: CLOSE_MS,
    finishRequest(request) {
      request.once('proxyConnect', ({ statusCode }: { statusCode: number }) => {
        awaits = 'upgrade';
        if (statusCode === 200) return;
        const message = `The proxy answered ${statusCode} when asked to connect to ${host}.`;
        const action = statusCode === 407 ? 'Check the user name and password in HTTPS_PROXY.' : undefined;
        cause = failure('proxy', message, { httpStatus: statusCode }, action);
      });
      request.once('socket', (stream) => {
        if (unref) stream.unref();
        stream.once('secureConnect', () => passed.push('tls'));
        stream.once('lookup', (error) => {
          awaits = 'upgrade';
          if (!error) passed.push('dns');
        });
      });
      request.end();
    },
  };
  let socket: WebSocket | undefined;
  const open = (agent?: Agent): void => {
    socket = new WebSocket(url, { ...options, agent });
    socket.on('open', () => {
      awaits = 'greeting';
    });
    socket.on('message', (data) => {
      awaits = undefined;
      listener.message(data as Bytes);
    });
    socket.on('unexpected-response', (_request, { statusCode: httpStatus }) => {
      const action = 'Check the address, and that a proxy in front of the relay passes WebSocket upgrades.';
      cause ??= failure(
        'not-a-relay',
        `${host} answered HTTP ${httpStatus} in place of a WebSocket.`,
        { httpStatus },
        action,
      );
      socket?.terminate();
    });
    socket.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (awaits === 'proxy') cause ??= failure('proxy', `The proxy cannot be reached (${code ?? 'cut'}).`);
      else cause ??= failure(...classify(host, code), { errno: code });
    });
    socket.on('close', () => listener.closed(cause));
  };
  // Loaded late, since few have a proxy and every command would wait for it.
  if (proxy) {
    import('./proxy-agent.ts')
      .then(({ proxyAgent }) =>
        aborter.signal.aborted ? listener.closed(undefined) : open(proxyAgent(proxy, aborter.signal)),
      )
      .catch((error) => listener.closed(CrabrixError.from(error)));
  } else open();
  return {
    send: (frame) => socket?.send(frame),
    stall() {
      if (awaits === 'proxy') return failure('proxy', 'The proxy does not answer.');
      if (awaits === 'dns') return failure('dns', `DNS does not answer for ${host}.`);
      if (awaits === 'greeting') return failure('not-a-relay', `${host} took the WebSocket, but sent no greeting.`);
      return awaits && failure(...classify(host, 'ETIMEDOUT'));
    },
    close() {
      socket?.close();
      if (awaits === 'proxy') aborter.abort();
    },
  };
};
