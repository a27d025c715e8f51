// How long the app took to start, in milliseconds since the navigation began.

import { APPLICATION, onService } from '../../core/boot.ts';
import { hasDom } from '../../core/dom.ts';
import { later, now, type Private, spy } from '../../core/safe.ts';
import { round } from './hooks.ts';

const MAX_PROVIDERS = 2000;
export const marks: Record<string, number> = {};
export const providers: { token: Private; ms: number }[] = [];

function mark(name: string): void {
  marks[name] ??= round(now());
}

onService([], (_service, _injector, token, ms) => {
  if (!providers.length) mark('bootstrapStarted');
  if (!marks.stable && providers.length < MAX_PROVIDERS) providers.push({ token, ms });
});

onService(APPLICATION, (app) => spy(app, 'attachView', () => mark('rootCreated')));

/** After each tick. */
export function noteRender(app: Private): void {
  if (marks.firstRender || !marks.rootCreated) return;
  mark('firstRender');
  const waiting = app.isStable.subscribe((isStable: boolean) => {
    if (!isStable) return;
    mark('stable');
    later(() => waiting.unsubscribe());
  });
}

export const firstPaint = () =>
  hasDom ? performance.getEntriesByName('first-contentful-paint')[0]?.startTime : undefined;
