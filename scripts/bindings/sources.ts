import { execFileSync } from 'node:child_process';
import { goSource } from './go.ts';
import { compileShapes, Model } from './model.ts';
import { rustSource } from './rust.ts';

const GROUPS = ['enums', 'options', 'results'] as const;

function formatted(program: string, args: string[], input: string): string {
  return execFileSync(program, args, { input, encoding: 'utf8' });
}

/** The generated files of both clients, by their paths in the checkout, which must be the current folder. */
export function generatedSources(added?: Record<string, string>): Record<string, string> {
  const shapes = compileShapes(added);
  const [go, rust] = [new Model(shapes, 'go'), new Model(shapes, 'rust')];
  const rustfmt = ['--edition', '2021', '--config-path', 'rust'];
  return Object.fromEntries(
    GROUPS.flatMap((group) => [
      [`go/crabrix/${group}_gen.go`, formatted('gofmt', [], goSource(go, group))],
      [`rust/src/generated/${group}.rs`, formatted('rustfmt', rustfmt, rustSource(rust, group))],
    ]),
  );
}
