// Each app's router, and its route configuration as it is now.

import { angular, isDevelopment } from '../../core/boot.ts';
import { isObject, nameOf, own, type Private } from '../../core/safe.ts';
import { isSecretName, noteSecret } from '../../core/secrets.ts';
import { describe } from '../../core/values.ts';
import { sourceOf, whyNoApp } from '../../core/views.ts';

export const GUARD_KINDS = ['canMatch', 'canLoad', 'canActivate', 'canActivateChild', 'canDeactivate'];

export const routers: Private[] = [];
export const preloaders: Private[] = [];
export const ids = new WeakMap<object, string>();

export function routerOf(app = 0): Private {
  if (routers[app]) return routers[app];
  if (routers.length) throw new Error(`$noSuchApp\t${app}\t${routers.length - 1}`);
  throw new Error((!angular.hasStarted && whyNoApp()) || '$noRouter');
}

export const childrenOf = (route: Private): Private[] => route.children ?? route._loadedRoutes ?? [];

/** An id is made of paths, so it outlasts `resetConfig`, which copies every route. */
export function allRoutes(routes: Private[] = routers.flatMap((it) => it.config), above = ''): Private[] {
  const counts = new Map<string, number>();
  return routes.flatMap((route) => {
    const path = route.path ?? '<matcher>';
    const count = (counts.get(path) ?? 0) + 1;
    const id = `${above}/${path}${count > 1 ? `~${count}` : ''}`;
    counts.set(path, count);
    ids.set(route, id);
    return [route, ...allRoutes(childrenOf(route), id)];
  });
}

/** Oriel turns `$route` into the route's place in the source. */
export function referTo(route: Private): { route?: string; $route?: string } {
  if (!ids.has(route)) allRoutes();
  const $route = ids.get(route);
  return { route: $route?.replace(/~\d+/g, '').replace(/\/+(?=\/)|(?<=[^/])\/+$/g, ''), $route };
}

/** The routes that share an outlet are the only ones to need a component, and Angular gives them its own. */
export function componentOf(route: Private) {
  const def = own(route.component ?? route._loadedComponent, '\u0275cmp');
  if (!def || /EmptyOutlet/.test(nameOf(def.type))) return undefined;
  const name = isDevelopment() ? (def.debugInfo?.className ?? nameOf(def.type)) : def.selectors[0]?.[0];
  return { name, at: sourceOf(def), inputs: Object.keys(def.inputs) };
}

/** The bundler names an inline function after its field, or not at all. */
export const codeName = (code: unknown): string => (isDevelopment() ? nameOf(code) : '(unnamed)');

/** Only the route says that a segment is secret, and the URL turns up in the answers of every tool. */
export function noteSecretSegments(route: Private, segments: Private[]): void {
  route?.path?.split('/').forEach((part: string, at: number) => {
    if (part[0] === ':' && isSecretName(part.slice(1))) noteSecret(segments[at]?.path);
  });
}

/** Depth first, without the root. */
export const snapshotsBelow = ({ children }: Private): Private[] =>
  children.flatMap((child: Private) => [child, ...snapshotsBelow(child)]);

export const shown = (value: unknown, depth = 3): unknown =>
  isObject(value) && !Object.keys(value).length
    ? undefined
    : describe(value, { depth, limit: 20, text: 300 });

export function activeFacts(snapshot: Private) {
  const { routeConfig, outlet, params, data, pathFromRoot } = snapshot;
  const matrix = Object.assign(
    {},
    ...pathFromRoot.flatMap((it: Private) => it.url.map((part: Private) => part.parameters)),
  );
  const named = (isMatrix: boolean) =>
    shown(Object.fromEntries(Object.entries(params).filter(([key]) => key in matrix === isMatrix)));
  const component = componentOf(routeConfig);
  return {
    ...referTo(routeConfig),
    depth: pathFromRoot.length - 2,
    outlet: outlet === 'primary' ? undefined : outlet,
    component: component?.name,
    componentAt: component?.at,
    params: named(false),
    matrixParams: named(true),
    data: shown(data),
  };
}
