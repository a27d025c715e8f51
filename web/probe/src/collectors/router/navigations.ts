// Records each navigation from the router's events, from the first on.

import { onService } from '../../core/boot.ts';
import { hasDom, isElement } from '../../core/dom.ts';
import { type Entry, Log } from '../../core/log.ts';
import { around, has, type Private, quietly, spy, wallClock } from '../../core/safe.ts';
import { stackHere } from '../../core/stack.ts';
import { cut, errorText } from '../../core/values.ts';
import { activeFacts, noteSecretSegments, preloaders, referTo, routers, snapshotsBelow } from './routes.ts';

export interface Navigation {
  id: number;
  router: Private;
  url: string;
  startedAt: number;
  outcome: string;
  /** Milliseconds from the start to each kind of event. */
  marks: Record<string, number>;
  /** Of guards and resolvers. */
  runs: Private[];
  loads: Private[];
  [fact: string]: Private;
}

/** By the `type` of an event, and the `code` of a cancel. */
const MARKS: Private = {
  4: 'recognized',
  5: 'resolveStart',
  6: 'resolveEnd',
  7: 'guardsStart',
  8: 'guardsEnd',
};
const OUTCOMES: Private = { 1: 'succeeded', 2: 'cancelled', 3: 'failed', 16: 'skipped' };
export const ROUTER = ['navigateByUrl', 'routerState', 'navigationTransitions'];
const CANCELS = ['redirected', 'superseded', 'no-data', 'rejected', 'aborted'];

export const log = new Log<Navigation>('router', 'navigations');
export const outsideChanges = new Log<{ method: string; url: string; $at: string }>('router', 20);
/** Of each router. The log may have been cleared since. */
export const latest = new Map<Private, Navigation>();
export const running: {
  /** The guard or resolver on the stack. */
  run?: Private;
  /** Set while a tool navigates. */
  isOriels?: boolean;
  /** The navigation of `probe_route`, which is in no log. */
  trial?: Navigation;
  /** The last to start, under which requests are listed. */
  started?: { id: number; url: string; began: number };
} = {};
let revision = 0;
let isInitial = false;

export const isPending = (it?: Navigation): it is Navigation => it?.outcome === 'pending';

export const navigationsOf = (router: Private): Entry<Navigation>[] =>
  log.entries.filter((it) => it.router === router).sort((a, b) => a.id - b.id);

export const newNavigation = (router: Private, id: number, url: string): Navigation => ({
  id,
  router,
  url,
  startedAt: Date.now(),
  outcome: 'pending',
  marks: {},
  runs: [],
  loads: [],
});

/** A revision also rises from one document to the next. */
function touch(navigation: Navigation): void {
  revision = Math.max(revision + 1, Date.now());
  navigation.revision = revision;
}

function initiatorOf(source: string, extras: Private) {
  if (source !== 'imperative') return { kind: source };
  if (running.isOriels) return { kind: 'oriel' };
  if (isInitial) return { kind: 'initial' };
  const { type, currentTarget: element } = (globalThis as Private).event ?? {};
  const on = isElement(element) && `${type} on <${element.localName}> ${cut(element.textContent.trim(), 60)}`;
  // RouterLink always passes these.
  if (on && has(extras, 'skipLocationChange', 'replaceUrl', 'state')) return { kind: 'link', event: on };
  return { kind: 'code', event: on || undefined, $at: stackHere() };
}

function begin([tree, source, , extras, ...rest]: Private[], router: Private): void {
  const before = latest.get(router);
  const navigation = newNavigation(router, router.navigationTransitions.navigationId + 1, String(tree));
  // A redirect takes over the promise of the navigation that it ends.
  const isRedirect = rest.some((it) => has(it, 'promise'));
  Object.assign(navigation, {
    from: router.routerState.snapshot.url || undefined,
    initiator: isRedirect ? { kind: 'redirect' } : initiatorOf(source, extras),
    replaceUrl: extras?.replaceUrl || undefined,
    skipLocationChange: extras?.skipLocationChange || undefined,
  });
  if (before && (isRedirect || isPending(before))) {
    before.next = navigation;
    if (running.run) running.run.navigatedTo = navigation.url;
  }
  // A guard that navigates at once is still inside `initialNavigation`.
  isInitial = false;
  latest.set(router, log.add(navigation));
  touch(navigation);
}

export function noteEvent(navigation: Navigation, event: Private): void {
  const { type, code, error, route, state } = event;
  const ms = Date.now() - navigation.startedAt;
  if (type in MARKS) navigation.marks[MARKS[type]] = ms;
  if (type === 4) {
    for (const it of snapshotsBelow(state.root)) noteSecretSegments(it.routeConfig, it.url);
    navigation.finalUrl = event.urlAfterRedirects;
    navigation.routes = snapshotsBelow(state.root).map(activeFacts);
  }
  if (type === 9) navigation.loads.push({ ...referTo(route), startMs: ms });
  if (type === 10) {
    const load = navigation.loads.findLast((it) => it.$route === referTo(route).$route);
    if (load) load.ms = ms - load.startMs;
  }
  if (!(type in OUTCOMES)) return;
  Object.assign(navigation, { ms, outcome: (type === 2 && CANCELS[code]) || OUTCOMES[type] });
  if (type === 1)
    navigation.routes = snapshotsBelow(navigation.router.routerState.snapshot.root).map(activeFacts);
  if (type === 3) {
    const isError = error instanceof Error;
    navigation.error = {
      message: isError ? errorText(error) : cut(String(error?.message ?? error)),
      $at: isError ? error.stack : undefined,
    };
  }
}

onService(['setUpPreloading', 'preloadingStrategy'], (preloader) => preloaders.push(preloader));

onService(ROUTER, (router) => {
  if (routers.push(router) === 1) watchHistory();
  spy(router, 'scheduleNavigation', begin);
  const setInitial = (is: boolean) => () => {
    isInitial = is;
  };
  around(router, 'initialNavigation', setInitial(true), setInitial(false));
  router.events.subscribe((event: Private) =>
    quietly(() => {
      const last = latest.get(router);
      const { id = last?.id, type } = event;
      const navigation = id === last?.id ? last : navigationsOf(router).find((it) => it.id === id);
      // Lazy loads are announced by the real router alone.
      if (running.trial && event.route) noteEvent(running.trial, event);
      if (!isPending(navigation)) return;
      // The app may have a URL serializer of its own.
      if (type === 0) {
        navigation.url = event.url;
        running.started = { id, url: cut(event.url, 2000), began: wallClock() };
      }
      noteEvent(navigation, event);
      touch(navigation);
      if (type in OUTCOMES) log.renew(navigation as Entry<Navigation>);
    }),
  );
});

function watchHistory(): void {
  if (!hasDom) return;
  for (const method of ['pushState', 'replaceState']) {
    spy(History.prototype, method, ([, , url]) => {
      if (!url || new URL(url, document.baseURI).href === location.href) return;
      const $at = stackHere();
      if (!/setBrowserUrl|resetUrlToCurrentUrlTree/.test($at))
        outsideChanges.add({ method, url: String(url), $at });
    });
  }
}
