/** Moves the focus among the elements under the handler's own that match `selector`. */
export function arrowKeys(selector: string): (event: KeyboardEvent) => void {
  return (event) => {
    const items = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(selector)];
    const at = items.indexOf(document.activeElement as HTMLElement);
    const target = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (target === undefined || at < 0) return;
    event.preventDefault();
    items.at(target)?.focus();
  };
}
