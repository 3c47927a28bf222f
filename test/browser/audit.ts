import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';

/** Fails on any serious or critical violation that axe finds on the page as it is, in either theme. */
export async function audit(page: Page) {
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations, passes } = await page.evaluate(() => {
      // What is fading in has no contrast to speak of.
      for (const each of document.getAnimations()) if (each.effect?.getTiming().iterations !== Infinity) each.finish();
      // With nothing to load first, axe looks at the page in this very task, so the page cannot change under it.
      return (window as any).axe.run({ preload: false }) as Promise<axe.AxeResults>;
    });
    const grave = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(
      grave.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${colorScheme} ${id}: ${node.html} ${node.failureSummary}`),
      ),
    ).toEqual([]);
    expect(passes.map(({ id }) => id)).toContain('color-contrast');
  }
}
