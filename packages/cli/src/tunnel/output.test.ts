import { expect, test } from 'vitest';
import { TunnelOutput } from './output.ts';

const AT = '2026-01-02T03:04:05Z';

test.each([
  [
    'cloudflared',
    `${AT} INF Terms (https://terms.example/website-terms/), see: https://docs.example/apps\n${AT} INF |  https://a-b.example   |\n`,
    ['https://a-b.example'],
  ],
  [
    'tailscale',
    'Available on the internet:\n\nhttps://host.tail.example/\n|-- proxy http://127.0.0.1:3000\n',
    ['https://host.tail.example'],
  ],
  [
    'ngrok',
    't=1 lvl=info msg="started tunnel" addr=http://localhost:80 url=https://ab.ngrok.example\n',
    ['https://ab.ngrok.example'],
  ],
  ['JSON', '{"url":"https://a.example:8443/crabrix/"}\n', ['https://a.example:8443/crabrix']],
  ['colours and CRLF', 'Open \x1b[1mhttps://a.example\x1b[0m.\r\n', ['https://a.example']],
  ['a login page', 'Visit https://login.example/f?node=1 or https://user:pw@a.example\n', []],
])('the address is found in the output of %s, however it is cut', (_, text, addresses) => {
  const output = new TunnelOutput();
  for (const character of text) output.add('stderr', character);
  expect([...output.addresses]).toEqual(addresses);
});

test('the last words of a program that never stops talking are short', () => {
  const output = new TunnelOutput();
  output.add('stdout', `${`${'x'.repeat(1000)}\n`.repeat(1000)}Password:`);
  expect(output.lastWords).toMatch(/^[x/ ]{1,1000}Password:$/);
});
