import { unescape as unescapeLeniently } from 'node:querystring';
import { HttpsProxyAgent } from 'https-proxy-agent';

/** The credentials go in a header, since the agent logs its URL when DEBUG is set. */
export function proxyAgent(proxy: string, signal: AbortSignal): HttpsProxyAgent<string> {
  const { origin, username, password } = new URL(proxy);
  const credentials = Buffer.from(unescapeLeniently(`${username}:${password}`)).toString('base64');
  const headers = username || password ? { 'Proxy-Authorization': `Basic ${credentials}` } : {};
  return new HttpsProxyAgent(origin, { signal, headers });
}
