import { createHash, randomUUID, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { localhostHostValidation, localhostOriginValidation, toNodeHandler } from '@modelcontextprotocol/node';
import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { MAX_MESSAGE_BYTES, type McpOptions } from './options.ts';
import { Participant } from './participant.ts';
import { serverFor } from './server.ts';

const PATH = '/mcp';
/** As on stdio. */
const LIMITS = { maxRequestBodySize: MAX_MESSAGE_BYTES };
/** Hosts seldom end their sessions, so the one that has been idle longest makes way. */
const MAX_SESSIONS = 64;

export interface McpHttpServer {
  url: string;
  /** Leaves the room and stops listening. */
  close(): Promise<void>;
}

function rpcError(message: string): object {
  return { jsonrpc: '2.0', id: null, error: { code: -32000, message } };
}

/** Revisions before 2026-07-28 need a session to cancel a call or to ask the person. */
class Sessions {
  readonly #transports = new Map<string, WebStandardStreamableHTTPServerTransport>();

  constructor(private readonly participant: Participant) {}

  async fetch(request: Request): Promise<Response> {
    const id = request.headers.get('mcp-session-id');
    if (id === null) return this.#open(request);
    const transport = this.#transports.get(id);
    if (!transport) return Response.json(rpcError('That session has ended. Initialize again.'), { status: 404 });
    this.#transports.delete(id);
    this.#transports.set(id, transport);
    return transport.handleRequest(request);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#transports.values()].map((transport) => transport.close()));
  }

  async #open(request: Request): Promise<Response> {
    const transport = new WebStandardStreamableHTTPServerTransport({
      ...LIMITS,
      sessionIdGenerator: randomUUID,
      onsessioninitialized: async (id) => {
        this.#transports.set(id, transport);
        if (this.#transports.size > MAX_SESSIONS) await this.#transports.values().next().value?.close();
      },
    });
    transport.onclose = () => this.#transports.delete(transport.sessionId ?? '');
    await serverFor(this.participant, { era: 'legacy' }).connect(transport);
    return transport.handleRequest(request);
  }
}

function isBearerOf(token: string, authorization = ''): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  const given = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  return given !== undefined && timingSafeEqual(digest(given), digest(token));
}

/** Streamable HTTP on loopback. Whoever has the token acts as the one participant, and sees its links and keys. */
export async function serveHttp(
  options: McpOptions,
  { port, token }: { port: number; token: string },
): Promise<McpHttpServer> {
  const participant = new Participant(options, 'several');
  const sessions = new Sessions(participant);
  const current = createMcpHandler((context) => serverFor(participant, context), { ...LIMITS, legacy: 'reject' });
  const fetch = async (request: Request): Promise<Response> =>
    (await isLegacyRequest(request, undefined, LIMITS)) ? sessions.fetch(request) : current.fetch(request);
  const handle = toNodeHandler({ fetch }, LIMITS);
  const [checkHost, checkOrigin] = [localhostHostValidation(), localhostOriginValidation()];

  const server = createServer((request, response) => {
    const refuse = (status: number, message: string, headers = {}): void => {
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify(rpcError(message)));
    };
    if (!checkHost(request, response) || !checkOrigin(request, response)) return;
    if (request.url?.split('?')[0] !== PATH) return refuse(404, `MCP is at ${PATH}.`);
    if (!isBearerOf(token, request.headers.authorization)) {
      const message = 'Send the header "Authorization: Bearer TOKEN", with the token from the server\'s token file.';
      return refuse(401, message, { 'www-authenticate': 'Bearer' });
    }
    void handle(request, response);
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`,
    async close() {
      server.close();
      await Promise.all([sessions.close(), current.close(), participant.close()]);
      server.closeAllConnections();
    },
  };
}
