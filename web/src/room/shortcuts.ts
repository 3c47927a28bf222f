const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const MOD = IS_APPLE ? 'Cmd' : 'Ctrl';

export const SHORTCUTS = {
  Run: `${MOD}+Enter`,
  Test: `${MOD}+Shift+Enter`,
  Debug: `${MOD}+Alt+Enter`,
  Stop: `${MOD}+.`,
  'Toggle breakpoint': 'F9',
  Continue: 'F8',
  'Step over': 'F10',
  'Step into': 'F11',
  'Step out': 'Shift+F11',
  'Go to file': `${MOD}+P`,
  'Search in all files': `${MOD}+Shift+F`,
  'Find and replace': `${MOD}+F`,
  'Complete a word': 'Ctrl+Space',
  'Go to definition': 'F12',
  'Find references': 'Shift+F12',
  'Rename everywhere': 'F2',
  'Quick fix': 'Alt+Enter',
  'Toggle comment': `${MOD}+/`,
  'Move a line': 'Alt+↑, Alt+↓',
  'Undo your own edit': `${MOD}+Z`,
  'Leave the editor': 'Esc, then Tab',
  'Download as zip': `${MOD}+S`,
};

export type Deed = keyof typeof SHORTCUTS;

const DEEDS = new Map(Object.entries(SHORTCUTS).map(([deed, keys]) => [keys.toLowerCase(), deed as Deed]));

/** Runs each action on its key, ahead of the editor. A key whose action is not given is left to the browser. */
export function listenFor(deeds: () => Partial<Record<Deed, (() => unknown) | false>>): () => void {
  const listener = (event: KeyboardEvent): void => {
    const { metaKey, ctrlKey, altKey, shiftKey, key } = event;
    const parts = [metaKey && 'Cmd', ctrlKey && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', key];
    const pressed = parts.filter(Boolean).join('+').toLowerCase();
    const name = DEEDS.get(pressed);
    const deed = name && !document.querySelector('dialog:modal') && deeds()[name];
    if (!deed) return;
    event.preventDefault();
    event.stopPropagation();
    deed();
  };
  addEventListener('keydown', listener, true);
  return () => removeEventListener('keydown', listener, true);
}
