import { foldPath, splitPath } from '@crabrix/project';

const INSTRUCTIONS =
  /^(agents?|claude|gemini|qwen|codex|warp|crush|skill|conventions|guidelines|rules)([._-](local|override))?\.md$|[.-](instructions|prompt|chatmode|agent)\.md$|^llms(-full)?\.txt$/;
const INSTRUCTION_FOLDER = /(^|\/)(skills|agents|commands|prompts|rules|memory-bank)\/.*\.md$/;
/** Text files that build tools read as programs or as lists of what to install. */
const TOOL_TEXT =
  /^(cmake(lists|cache)|conanfile|meson_options|compile_flags|runtime|apt|packages)\.txt$|(requirements|constraints)([^/]*|\/[^/]*)\.txt$/;
const PROSE =
  /\.(md|markdown|txt|rst|adoc)$|^(readme|licen[cs]e|unlicense|copying|copyright|notice|authors|changelog|changes)(-\w+)?$/;
const DATA = /\.(csv|tsv|jsonl|ndjson|snap|stderr|stdout|expected|golden|rast|png|jpe?g|gif|webp)$/;

export const isHidden = (path: string): boolean => /(^|\/)\.(?!\.?(\/|$))/.test(path);

function isInstructions(path: string): boolean {
  const folded = foldPath(path);
  return INSTRUCTIONS.test(splitPath(folded).name) || INSTRUCTION_FOLDER.test(folded);
}

/** Whether an agent may read a file by itself and follow its imports. Each keeps such prose in a hidden place of its own. */
export function mayImport(path: string): boolean {
  return isInstructions(path) || (isHidden(path) && /\.mdc?$|(^|\/)\.\w+rules$/.test(foldPath(path)));
}

/** Why a path's name alone holds it. Only what is known to be Rust source, prose or plain data passes. */
export function reasonOfName(path: string): string | undefined {
  const folded = foldPath(path);
  const { name } = splitPath(folded);
  if (name === 'cargo.toml') return 'it is a manifest';
  if (name === 'cargo.lock') return 'it chooses the code that Cargo fetches';
  if (isHidden(folded)) return 'it is a hidden file';
  if (isInstructions(path)) return 'agents take it as instructions';
  const passes =
    name.endsWith('.rs') || DATA.test(name) || (PROSE.test(name) && !TOOL_TEXT.test(name) && !TOOL_TEXT.test(folded));
  return passes ? undefined : 'it is not Rust source, prose or plain data, so a tool may run it';
}
