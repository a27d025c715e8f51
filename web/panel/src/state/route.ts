// The URL's hash is the state that links and Back restore.

import { signal } from '@preact/signals';

const KEYS = [
  'pane',
  'view',
  'run',
  'session',
  'filter',
  'kind',
  'status',
  'since',
  'until',
  'call',
  'diff',
  'tab',
  'a',
  'b',
  'ignore',
  'inspect',
  'page',
  'part',
  'item',
  'find',
  'link',
  'twin',
] as const;

export type Route = { [Key in (typeof KEYS)[number]]?: string };

function read(): Route {
  const params = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(KEYS.map((key) => [key, params.get(key) || undefined]));
}

export const route = signal(read());
addEventListener('hashchange', () => {
  route.value = read();
});

/** A link to the present place, with these changes. */
export function href(changes: Route): string {
  const next = { ...route.value, ...changes };
  const pairs = KEYS.flatMap((key) => (next[key] ? `${key}=${encodeURIComponent(next[key])}` : []));
  return `#${pairs.join('&')}`;
}

export function go(changes: Route, how: 'push' | 'replace' = 'push'): void {
  const hash = href(changes);
  if (hash === (location.hash || '#')) return;
  history[how === 'push' ? 'pushState' : 'replaceState'](null, '', hash);
  route.value = read();
}

export const NO_SELECTION: Route = { call: undefined, diff: undefined };
export const NO_FILTERS: Route = {
  filter: undefined,
  kind: undefined,
  status: undefined,
  since: undefined,
  until: undefined,
};
