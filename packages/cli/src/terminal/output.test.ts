import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printable, printableLine } from './output.ts';

test('escape sequences, carriage returns and bidirectional marks are shown, not obeyed', () => {
  expect(printable('\x1b[2Ja\r\u009b\u202e\n\té😀')).toBe('\\u001b[2Ja\\u000d\\u009b\\u202e\n\té😀');
  expect(printableLine('a\nb')).toBe('a\\u000ab');
});

test('escaped JSON parses to the same value', () => {
  const risky = fc.string({
    unit: fc.constantFrom('\\', '"', '\x7f', '\u009b', '\u202e', '\u2028', '\ud800', '😀', 'u'),
  });
  const roundTrip = (text) => JSON.parse(printableLine(JSON.stringify(text))) === text;
  fc.assert(fc.property(risky, roundTrip), { seed: 1 });
});
