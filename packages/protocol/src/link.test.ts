import { expect, test } from 'vitest';
import { formatLink, parseLink, reachOf } from './link.ts';
import vectors from './vectors.json' with { type: 'json' };

const { editLink, viewLink } = vectors.room;

test.each([
  ['spaces around it', (link) => `  ${link}\n`],
  ['quotes', (link) => `“${link}”`],
  ['angle brackets', (link) => `<${link}>`],
  ['a sentence around it', (link) => `Join me (${link}), it is open now.`],
  ['a word right behind it', (link) => `${link} thanks`],
  ['Markdown', (link) => `[https://example.com/docs](${link})`],
  ['a label from a chat program', (link) => `<${link}|the room>`],
  ['wrapping', (link) => link.replace(/.{30}/g, '$&\r\n  ')],
  ['quoted mail', (link) => link.replace(/.{30}/g, '$&\n> ')],
  ['zero-width spaces', (link) => link.replace(/.{20}/g, '$&\u200b')],
  ['an escaped #', (link) => link.replace('#', '%23')],
  ['a tracking query', (link) => link.replace('#', '?utm_source=chat#')],
])('a link survives %s', (_what, mangle) => {
  for (const link of [editLink, viewLink]) expect(formatLink(parseLink(mangle(link)))).toBe(link);
});

test('a link cut anywhere is called incomplete, and the error holds no part of the token', () => {
  for (const link of [editLink, viewLink]) {
    for (let length = 0; length < link.length; length++) {
      expect(() => parseLink(link.slice(0, length))).toThrow(/incomplete/);
      expect(() => parseLink(link.slice(0, length))).not.toThrow(link.split('#')[1]!.slice(0, 6));
    }
  }
});

test('any one wrong character is noticed', () => {
  for (let index = editLink.indexOf('#') + 1; index < editLink.length; index++) {
    const mistyped = editLink.slice(0, index) + (editLink[index] === 'x' ? 'y' : 'x') + editLink.slice(index + 1);
    expect(() => parseLink(mistyped)).toThrow(/mistyped/);
  }
});

test.each(['http://localhost:2722', 'http://127.0.0.1:2722', 'http://[::1]:2722'])('%s may be plain http', (relay) => {
  const link = parseLink(`${relay}/r#${editLink.split('#')[1]}`);
  expect([link.relay, reachOf(link.relay)]).toEqual([relay, 'this-machine']);
});

test('a name that only starts like loopback is another machine', () => {
  expect(() => parseLink(`http://127.0.0.1.example.com/r#${editLink.split('#')[1]}`)).toThrow(/only on this machine/);
});
