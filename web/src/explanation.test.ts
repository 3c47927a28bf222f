import { draftOperations, draftProject, type Operation, Project } from '@crabrix/project';
import { CrabrixError, DEFAULT_LIMITS, ERROR_CODES, refusalError } from '@crabrix/protocol';
import { Refused } from '@crabrix/runtime';
import { expect, test } from 'vitest';
import * as Y from 'yjs';
import { inOneLine } from './explanation.ts';

const FOR_PROGRAMS = /\b(argument|call|status|snapshot|operation|controller|fingerprint|ID|crabrix doctor)\b|_/i;

test.each(ERROR_CODES)('%s comes with no step that only a program can take', (code) => {
  expect(inOneLine(new CrabrixError(code, 'It failed.'))).not.toMatch(FOR_PROGRAMS);
});

test("another device's failure to step or stop a job is told in a person's words", () => {
  expect(inOneLine(new Refused({ reason: 'failed' }))).toBe('The other device could not do that. Try again.');
});

test('a full room does not tell a viewer to ask for a view link', () => {
  expect(inOneLine(refusalError('seats'))).not.toContain('view link');
});

test('a refused change to the files is told without operations or IDs', () => {
  const project = new Project(new Y.Doc(), DEFAULT_LIMITS);
  const record = { operationId: 'first', hash: '', author: { id: 'a', name: 'Ada' }, at: 0 };
  project.write(draftProject({ name: 'Demo', files: { 'main.rs': '' } }, DEFAULT_LIMITS), record);
  const refusal = (operation: Operation) => {
    try {
      draftOperations(project.view(), [{ kind: 'create', path: 'a.rs' }, operation], { limits: DEFAULT_LIMITS });
    } catch (error) {
      return inOneLine(error);
    }
  };
  const id = 'a'.repeat(16);
  for (const operation of [
    { kind: 'restore', id },
    { kind: 'purge', id },
    { kind: 'delete', file: { id } },
  ] as const) {
    expect(refusal(operation)).toBe('That file is no longer there. Someone may have just moved or deleted it.');
  }
  expect(refusal({ kind: 'create', path: 'main.rs' })).toMatch(/^The path "main.rs" is not free/);
  expect(refusal({ kind: 'setName', name: ' ' })).not.toMatch(FOR_PROGRAMS);
});
