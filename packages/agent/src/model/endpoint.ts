import { CrabrixError, isLoopback } from '@crabrix/protocol';

const OPENAI_URL = 'https://api.openai.com/v1';
const OLLAMA_URL = 'http://127.0.0.1:11434/v1';

export interface Endpoint {
  /** What `/chat/completions` is added to. */
  url: URL;
  key: string | undefined;
  /** Who sees the source, in words for the room. It holds no path, since some gateways put a secret there. */
  provider: string;
}

/** With no address: OpenAI for whoever has a key, else Ollama on this machine. */
export function endpointOf(baseUrl: string | undefined, givenKey: string | undefined): Endpoint {
  const key = givenKey?.trim() || undefined;
  const url = URL.parse(baseUrl || (key ? OPENAI_URL : OLLAMA_URL));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new CrabrixError('INVALID_ARGUMENT', 'The base URL must be http or https, with no user, password or query.', {
      action: `Give --base-url an address such as ${OLLAMA_URL}, and put a key in OPENAI_API_KEY.`,
    });
  }
  // Otherwise the HTTP client would refuse the header, and quote it.
  if (key && !/^[!-~]+$/.test(key)) {
    throw new CrabrixError('INVALID_ARGUMENT', 'OPENAI_API_KEY holds a space or a character that no key has.', {
      action: 'Copy the key again.',
    });
  }
  const isLocal = isLoopback(url.hostname);
  if (key && url.protocol === 'http:' && !isLocal) {
    throw new CrabrixError('INVALID_ARGUMENT', `The key would go to ${url.host} unencrypted.`, {
      action: 'Use https, or unset OPENAI_API_KEY if that server needs no key.',
    });
  }
  url.pathname = url.pathname.replace(/\/chat\/completions\/?$/, '');
  return { url, key, provider: isLocal ? `${url.host} (on the agent's own machine)` : url.host };
}
