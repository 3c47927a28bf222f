import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { lineLimit } from './line-limit.ts';

const LIMIT = 3000;
const params = { id: 1, method: 'inner', text: 'é","id":2}'.repeat(LIMIT), last: { id: 3 } };
const fits = JSON.stringify({ id: 'fits' }).padEnd(LIMIT);

test.each([
  [{ jsonrpc: '2.0', id: 7, method: 'tools/call', params }, 7],
  [{ method: 'tools/call', params, jsonrpc: '2.0', id: 'a"b' }, 'a"b'],
  [{ id: 0, params, method: 'tools/call' }, 0],
  [{ jsonrpc: '2.0', method: 'notifications/progress', params }, undefined],
  [{ jsonrpc: '2.0', id: 7, result: params }, undefined],
])('a long line is answered only if it is a request, and its neighbours pass (%#)', async (message, id) => {
  const input = Buffer.from(`${fits}\n${JSON.stringify(message)}\r\n${fits}\n`);
  for (const size of [7, 1000, input.length]) {
    const chunks = Array.from({ length: input.length / size + 1 }, (_, n) => input.subarray(n * size, (n + 1) * size));
    const skipped: unknown[] = [];
    const lines = (await text(Readable.from(chunks).pipe(lineLimit(LIMIT, (id) => skipped.push(id))))).split('\n');
    expect([skipped, lines.toSpliced(1, 1)]).toEqual([[id], [fits, fits, '']]);
    expect(() => JSON.parse(lines[1]!)).toThrow();
  }
});
