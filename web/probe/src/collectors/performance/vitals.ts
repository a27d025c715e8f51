// Answers about how the page loaded and responds.

import { frameOf } from '../../core/code.ts';
import { hasDom } from '../../core/dom.ts';
import { tokenName } from '../../core/injectors.ts';
import { question } from '../../core/questions.ts';
import { type Private, quietly } from '../../core/safe.ts';
import { briefOf, componentFinder, requireApp } from '../../core/views.ts';
import { round } from './hooks.ts';
import { type Culprit, measured } from './observers.ts';
import { firstPaint, marks, providers } from './startup.ts';

question('vitals', () => {
  const { unsupported, largestPaint, worstShifts, interactions, longTasks } = measured();
  const ownerOf = quietly(componentFinder);
  const shown = <T extends Culprit>({ ref, ...rest }: T) => {
    const element = ref?.deref();
    const owner = element && ownerOf?.(element);
    return { ...rest, component: owner && briefOf(owner) };
  };
  return {
    unsupported,
    ttfb: { value: navigationEntry()?.responseStart },
    fcp: { value: firstPaint() },
    lcp: largestPaint && shown(largestPaint),
    cls: { value: worstShifts.value, ...shown(worstShifts.culprit) },
    interactionCount: (performance as Private).interactionCount,
    interactions: interactions.map((it) => ({ ...shown(it), id: undefined })),
    longTasks,
  };
});

const navigationEntry = () =>
  (hasDom ? performance.getEntriesByType('navigation')[0] : undefined) as
    | PerformanceNavigationTiming
    | undefined;

question('startup', async ({ limit }) => {
  requireApp();
  const { responseStart, domContentLoadedEventEnd, loadEventEnd } = navigationEntry() ?? {};
  const browsers = {
    firstByte: responseStart,
    domContentLoaded: domContentLoadedEventEnd,
    load: loadEventEnd,
    firstContentfulPaint: firstPaint(),
  };
  const slowestProviders = [];
  for (const { token, ms } of providers.toSorted((a, b) => b.ms - a.ms).slice(0, limit))
    slowestProviders.push({ name: tokenName(token), ms: round(ms), $at: await frameOf(token) });
  return { marks: { ...browsers, ...marks }, providers: providers.length, slowestProviders };
});
