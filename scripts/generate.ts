// Writes the Go and Rust types from those of the library. It needs gofmt and rustfmt.
import { writeFileSync } from 'node:fs';
import { generatedSources } from './bindings/sources.ts';

for (const [path, source] of Object.entries(generatedSources())) {
  writeFileSync(path, source);
  console.log(`Wrote ${path}.`);
}
