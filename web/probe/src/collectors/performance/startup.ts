// How long the app took to start, in milliseconds since the navigation began.

import { onService } from '../../core/boot.ts';
import { frameOf } from '../../core/code.ts';
import { hasDom } from '../../core/dom.ts';
import { tokenName } from '../../core/injectors.ts';
import { question } from '../../core/questions.ts';
import { has, later, type Private, spy } from '../../core/safe.ts';
import { requireApp } from '../../core/views.ts';
import { now, onTick, round } from './hooks.ts';

const MAX_PROVIDERS = 2000;
const marks: Record<string, number> = {};
const providers: { token: Private; ms: number }[] = [];

function mark(name: string): void {
  marks[name] ??= round(now());
}

onService((service, _, token, ms) => {
  mark('bootstrapStarted');
  if (!marks.stable && providers.length < MAX_PROVIDERS) providers.push({ token, ms });
  if (has(service, 'tick', 'attachView', 'components')) spy(service, 'attachView', () => mark('rootCreated'));
});

onTick(
  () => {},
  (app) => {
    if (marks.firstRender || !marks.rootCreated) return;
    mark('firstRender');
    const waiting = app.isStable.subscribe((isStable: boolean) => {
      if (!isStable) return;
      mark('stable');
      later(() => waiting.unsubscribe());
    });
  },
);

export const navigationEntry = () =>
  (hasDom ? performance.getEntriesByType('navigation')[0] : undefined) as
    | PerformanceNavigationTiming
    | undefined;
export const firstPaint = () =>
  hasDom ? performance.getEntriesByName('first-contentful-paint')[0]?.startTime : undefined;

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
