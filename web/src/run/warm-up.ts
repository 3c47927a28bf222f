import { hasToolchain } from '@crabrix/engine/browser';
import { type Engine, sourceFile } from '@crabrix/runtime';

/** The browser translates each part of the compiler when it is first used, so this uses the usual ones. */
const PROGRAM = `
#[derive(Debug, Clone, PartialEq)]
struct Word(String);
fn main() {
    let words: Vec<Word> = "a b".split(' ').map(|each| Word(each.into())).collect();
    for word in &words {
        if let Some(letter) = word.0.chars().next() { println!("{letter} {word:?}") }
    }
}`;

/**
 * Starts the engine ahead of the first Run, on a device that has the toolchain from an earlier visit. It runs nothing
 * of the room's. Gives a function that calls it off.
 */
export function warmUp(engine: Engine, toolchainUrl: string): () => void {
  const request = { files: [sourceFile('main.rs', PROGRAM)], entryFile: 'main.rs', edition: '2021' } as const;
  let isWanted = true;
  const job = hasToolchain(toolchainUrl).then((isKept) =>
    isKept && isWanted ? engine.start({ ...request, operation: 'run' }, () => {}) : undefined,
  );
  return () => {
    isWanted = false;
    void job.then((started) => started?.stop());
  };
}
