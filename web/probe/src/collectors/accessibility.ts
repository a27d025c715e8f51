// Runs axe-core, which is a bundle of its own and reaches a page only when an audit asks for it.

import { probeElement } from '../core/dom.ts';
import { question } from '../core/questions.ts';
import { type Private, quietly } from '../core/safe.ts';
import { briefOf, componentFinder, editableAround } from '../core/views.ts';

const axe = (): Private => (globalThis as Private).__orielAxe;

question('hasAxe', () => Boolean(axe()));

question('axe', async () => {
  // Oriel's browser has put it there already.
  if (!axe())
    await import(
      /* @vite-ignore */ new URL(`${probeElement?.getAttribute('src')}?axe`, location.origin).href
    );
  const options = { resultTypes: ['violations'], elementRef: true, iframes: false, preload: false };
  const { violations } = await axe().run(document, options);
  const ownerOf = quietly(componentFinder);
  return violations.map(({ id, impact, help, helpUrl, nodes }: Private) => {
    const groups = new Map<unknown, { count: number; selector: string; component?: object }>();
    for (const { element, target } of nodes) {
      const nearest = element && ownerOf?.(element);
      const owner = nearest && editableAround(nearest);
      const group = groups.get(owner?.def);
      if (group) group.count++;
      else
        groups.set(owner?.def, { count: 1, selector: target.flat()[0], component: owner && briefOf(owner) });
    }
    return { id, impact, help, helpUrl, groups: [...groups.values()] };
  });
});
