const timers = new WeakMap<Element, ReturnType<typeof setTimeout>>();

/**
 * Gives an element the attribute `data-recent` until `ms` have passed without another call. Restarting a CSS animation
 * does the same, but costs each key a restyle and an extra frame.
 */
export function markRecent(element: Element, ms: number): void {
  element.toggleAttribute('data-recent', true);
  clearTimeout(timers.get(element));
  const expire = (): void => element.removeAttribute('data-recent');
  timers.set(element, setTimeout(expire, ms));
}
