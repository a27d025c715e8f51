// Answers about the router.

import { isDevelopment } from '../core/boot.ts';
import { hasDom } from '../core/dom.ts';
import { environmentsFrom } from '../core/injectors.ts';
import { track } from '../core/log.ts';
import { conditions, question, sections } from '../core/questions.ts';
import { classOf, has, nameOf, type Private } from '../core/safe.ts';
import { kept } from '../core/settings.ts';
import { idOf } from '../core/views.ts';
import { childrenOf, codeName, componentOf, GUARD_KINDS, ids, preloaders } from './router/routes.ts';
import './router/actions.ts';
import { isPending, latest, log, navigationsOf, outsideChanges } from './router/navigations.ts';
import { outletsOf, routeOf } from './router/outlets.ts';
import {
  activeFacts,
  allRoutes,
  referTo,
  routerOf,
  routers,
  shown,
  snapshotsBelow,
} from './router/routes.ts';
import { briefOf, factsOf } from './router/rows.ts';

function currentRoute(router: Private) {
  const { url, root } = router.routerState.snapshot;
  const last = latest.get(router);
  return {
    url: url || null,
    title: hasDom ? document.title : undefined,
    apps: routers.length > 1 ? routers.length : undefined,
    queryParams: shown(root.queryParams),
    fragment: root.fragment || undefined,
    pending: isPending(last) ? briefOf(last) : undefined,
    active: snapshotsBelow(root).map(activeFacts),
  };
}

question('route', ({ app, component }) => {
  const router = routerOf(app);
  const current = currentRoute(router);
  if (component) return { url: current.url, ...routeOf(component) };
  return {
    ...current,
    browserUrl: hasDom ? location.href : undefined,
    outlets: outletsOf(router.navigationTransitions.rootContexts).map(
      ({ snapshot, instance, ...outlet }) => ({
        ...outlet,
        route: snapshot && referTo(snapshot.routeConfig).route,
        component: instance && idOf(instance),
      }),
    ),
    outsideChanges: outsideChanges.entries.map(({ method, url, $at }) => ({ method, url, $at })),
  };
});

question('routes', ({ app }) => {
  const router = routerOf(app);
  allRoutes();
  return {
    current: currentRoute(router),
    bindsInputs: router.componentInputBindingEnabled,
    hasOwnTitles: !has(router.navigationTransitions.titleStrategy, 'title'),
    routes: router.config.map(routeFacts),
  };
});

question('navigations', async ({ app }) => ({
  dropped: log.dropped || undefined,
  recordsGuards: !kept.skipsGuards,
  navigations: await Promise.all(navigationsOf(routerOf(app)).map(factsOf)),
}));

question('navigationsSince', ({ revision }) => ({
  dropped: (log.entries[0]?.revision > revision && log.dropped) || undefined,
  navigations: log.entries
    .filter((it) => it.revision > revision)
    .map((it) => ({ ...briefOf(it), revision: it.revision })),
}));

question('routerSetup', ({ app }) => {
  const router = routerOf(app);
  const { options, location: place, navigationTransitions: pipeline, stateManager } = router;
  const preloading = preloaders.at(-1)?.preloadingStrategy;
  const strategies = {
    location: place._locationStrategy,
    title: pipeline.titleStrategy,
    reuse: router.routeReuseStrategy,
    urlHandling: router.urlHandlingStrategy,
    urlSerializer: router.urlSerializer,
    preloading,
  };
  const named = Object.entries(strategies).map(([role, it]) => [role, it && nameOf(classOf(it))]);
  const [root] = environmentsFrom(pipeline.environmentInjector);
  const initial = [...root.records].find(([token]) => nameOf(token) === 'initial navigation');
  const provided = [...root.records].flatMap(([token, record]) => (record ? [nameOf(token)] : []));
  return {
    options: shown({
      initialNavigation: ['enabledBlocking', 'enabledNonBlocking', 'disabled'][initial?.[1]?.value],
      ...options,
      onSameUrlNavigation: router.onSameUrlNavigation,
      urlUpdateStrategy: router.urlUpdateStrategy,
      paramsInheritanceStrategy: pipeline.paramsInheritanceStrategy,
      canceledNavigationResolution: stateManager.canceledNavigationResolution,
    }),
    features: {
      componentInputBinding: router.componentInputBindingEnabled,
      viewTransitions: !!pipeline.createViewTransition,
      navigationErrorHandler: !!pipeline.navigationErrorHandler,
      preloading: !!preloading,
      hashLocation: place.prepareExternalUrl('/').startsWith('#'),
    },
    strategies: isDevelopment() ? Object.fromEntries(named) : undefined,
    provided: isDevelopment() ? provided : undefined,
    baseHref: place._basePath || '/',
    renderedOn:
      (hasDom && document.querySelector('[ng-server-context]')?.getAttribute('ng-server-context')) ||
      'client',
  };
});

sections.set('route', () => currentRoute(routerOf()));
sections.set('navigations', (limit) => {
  const all = navigationsOf(routerOf());
  return { total: all.length + log.dropped, newest: all.slice(-limit).reverse().map(briefOf) };
});

conditions.set('navigation', ({ after }) => {
  // Oriel compares the URLs, once it has masked them.
  const recent = log.entries.filter((it) => it.position > after || isPending(it));
  return { holds: recent.length > 0 && !recent.some(isPending), state: recent.map(briefOf) };
});

track('navigation', log, ({ id, url, outcome, startedAt, ms }) => ({
  id,
  what: `${url} ${outcome}`,
  time: startedAt,
  ms,
  failed: ['failed', 'rejected', 'no-data'].includes(outcome),
}));

const textOrNull = (value: unknown) => (value === undefined || typeof value === 'string' ? value : null);

function routeFacts(route: Private): object {
  return {
    id: ids.get(route),
    path: route.path,
    pathMatch: route.pathMatch,
    outlet: route.outlet,
    component: componentOf(route),
    redirectTo: textOrNull(route.redirectTo),
    title: textOrNull(route.title),
    guards: GUARD_KINDS.flatMap((kind) =>
      (route[kind] ?? []).map((guard: Private) => ({
        kind,
        name: codeName(guard),
        isClass: Boolean(guard?.prototype?.[kind]),
      })),
    ),
    resolvers: Object.entries(route.resolve ?? {}).map(([key, it]) => [key, codeName(it)]),
    reruns: textOrNull(route.runGuardsAndResolvers),
    loadsComponent: Boolean(route.loadComponent),
    loadsChildren: Boolean(route.loadChildren),
    isLoaded: Boolean(route._loadedComponent ?? route._loadedRoutes),
    children: childrenOf(route).map(routeFacts),
  };
}
