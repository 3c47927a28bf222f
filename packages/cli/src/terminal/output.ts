const UNSAFE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** JSON's own escape, so that escaped JSON still parses to the same value. */
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Others' text as one line that cannot move the cursor, recolour or reorder anything. For names and paths. */
export function printableLine(text: string): string {
  return text.replace(UNSAFE, escaped);
}

/** As `printableLine`, but keeps line breaks and tabs. For source and output. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => ('\n\t'.includes(character) ? character : escaped(character)));
}

/** One line of JSON on stdout. `JSON.stringify` alone lets C1 controls and bidirectional marks through. */
export function printJson(value: unknown): void {
  console.log(printableLine(JSON.stringify(value)));
}

/** One line for the person, on stderr, so that stdout holds only what a script wants. */
export function note(line = ''): void {
  console.error(printableLine(line));
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
