import type { IncomingMessage } from 'node:http';
import { CrabrixError } from '@crabrix/protocol';
import ipaddr from 'ipaddr.js';
import proxyaddr from 'proxy-addr';

/** Whose budget an address counts against. One subscriber has a whole IPv6 /64. */
export function payerOf(address: string | undefined): string | undefined {
  if (!address || !ipaddr.isValid(address)) return undefined;
  const parsed = ipaddr.process(address);
  if (!(parsed instanceof ipaddr.IPv6)) return parsed.toString();
  return `${new ipaddr.IPv6([...parsed.parts.slice(0, 4), 0, 0, 0, 0])}/64`;
}

/** Tells clients apart, believing forwarded addresses only from the proxies that the operator named. */
export class Addresses {
  private readonly trusts: (address: string, hop: number) => boolean;

  constructor(trustProxy: boolean | string[] = false) {
    try {
      this.trusts = trustProxy === true ? (_address, hop) => hop === 0 : proxyaddr.compile(trustProxy || []);
    } catch (cause) {
      throw new CrabrixError('INVALID_ARGUMENT', `The proxies to trust are not valid: ${(cause as Error).message}.`, {
        action: 'List addresses or subnets, such as 127.0.0.1,10.0.0.0/8.',
      });
    }
  }

  isProxy(peer: string): boolean {
    return this.trusts(peer, 0);
  }

  of(request: IncomingMessage): string {
    return payerOf(proxyaddr(request, this.trusts)) ?? payerOf(request.socket.remoteAddress) ?? 'unknown';
  }
}
