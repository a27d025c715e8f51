// A navigation as answers hold it.

import { frameOf } from '../../core/code.ts';
import { calls } from '../http.ts';
import { type Navigation, navigationsOf } from './navigations.ts';
import { routers } from './routes.ts';

/** Requests count for a navigation until this long after its end. */
const AFTERMATH_MS = 2000;
const frames = new Map<unknown, Promise<string | undefined>>();

export const briefOf = ({ id, router, url, finalUrl, outcome, ms, next }: Navigation) => ({
  id,
  app: routers.indexOf(router) || undefined,
  url,
  finalUrl: finalUrl === url ? undefined : finalUrl,
  outcome,
  ms,
  next: next?.id,
});

function callsOf({ id, router, startedAt, ms = Infinity }: Navigation) {
  const following = navigationsOf(router).find((it) => it.id > id)?.startedAt ?? Infinity;
  const until = Math.min(following - startedAt, ms + AFTERMATH_MS);
  return calls.entries
    .map(({ method, url, status, ms = 0, time }) => ({
      method,
      url,
      status,
      startMs: Math.round(time - ms - startedAt),
      ms: Math.round(ms),
    }))
    .filter(({ startMs }) => startMs >= 0 && startMs < until)
    .sort((a, b) => a.startMs - b.startMs);
}

export async function factsOf(navigation: Navigation) {
  const { router, position, time, revision, runs, ...facts } = navigation;
  const rows = runs.map(async ({ code, began, ...run }) => {
    if (!frames.has(code)) frames.set(code, frameOf(code));
    return { ...run, $at: await frames.get(code) };
  });
  return { ...facts, ...briefOf(navigation), calls: callsOf(navigation), runs: await Promise.all(rows) };
}
