import { expect, test } from 'vitest';
import { Replica } from './replica.fixture.ts';

test('edits, writes and moves reach a peer', () => {
  const a = Replica.of({ 'main.rs': 'fn main() {\n    one();\n}\n' });
  const b = a.fork();
  b.view();
  a.change([
    { path: 'main.rs', edits: [{ oldText: 'one', newText: 'two' }] },
    { path: 'x.rs', text: 'a\nb\n' },
  ]);
  a.change([{ path: 'x.rs', text: 'a\nc\nb\n' }]);
  a.operate([{ kind: 'move', file: { path: 'main.rs' }, path: 'app.rs' }]);
  expect(b.pull(a).texts).toEqual({ 'app.rs': 'fn main() {\n    two();\n}\n', 'x.rs': 'a\nc\nb\n' });
  expect(b.view()).toEqual(a.view());
  expect(b.view().entryFile).toBe('app.rs');
});
