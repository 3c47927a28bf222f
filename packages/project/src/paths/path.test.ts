import { expect, test } from 'vitest';
import { Replica, refusal } from '../document/replica.fixture.ts';
import { normalizePath, pathProblem } from '../index.ts';

test.each([
  ['./src\\a.rs', 'src/a.rs'],
  ['cafe\u0301.rs', 'café.rs'],
  ['src/targets/credentials.rs', 'src/targets/credentials.rs'],
  ['src/credentials/console.rs', 'src/credentials/console.rs'],
  ['.gitignore', '.gitignore'],
  ['src/target/mod.rs', 'src/target/mod.rs'],
])('%j is accepted as %j', (typed, stored) => {
  expect(normalizePath(typed)).toBe(stored);
});

test.each([
  ['', 'empty'],
  ['a//b.rs', 'empty'],
  ['src/', 'empty'],
  ['a/../b.rs', '".."'],
  ['..\\b.rs', '".."'],
  ['/etc/passwd', 'absolute'],
  ['C:\\a.rs', 'absolute'],
  ['a\nb.rs', 'control'],
  ['a\u202Esr.txt', 'bidirectional'],
  ['a?.rs', 'Windows'],
  ['a./b.rs', 'Windows'],
  ['src/AUX.rs', 'device'],
  ['.GIT/config', '".git"'],
  ['.g\u200Cit/config', '".git"'],
  ['a/node_modules/b', '"node_modules"'],
  ...['.env.local', 'a/B.PEM', 'a.key', 'id_rsa.pub', 'credentials', 'credentials.json'].map((path) => [
    path,
    'credentials',
  ]),
  ['é'.repeat(121), 'longer'],
])('%j is refused, naming %s', (path, cause) => {
  expect(pathProblem(path)).toContain(cause);
  const error = refusal(() => normalizePath(path));
  expect(error.code).toBe('INVALID_ARGUMENT');
  expect(error.message).not.toMatch(/[\n\u202E]/);
});

test.each(['Main.rs', 'main.rs/a.rs', 'src', 'SRC/b.rs'])(
  '%s cannot be created beside main.rs and src/a.rs',
  (path) => {
    const a = Replica.of({ 'main.rs': '', 'src/a.rs': '' });
    expect(refusal(() => a.change([{ path, text: 'x' }])).code).toBe('PATH_CONFLICT');
  },
);
