// Sees what each guard and resolver answers, and leaves the route configuration as the app made it.
//
// The router asks an injector for each one, with a fresh symbol as the default, and calls what it gets. So the
// injector hands the router, and nobody else, a stand-in that makes the same call.

import { onService } from '../../core/boot.ts';
import { has, NativePromise, own, type Private, quietly, spy } from '../../core/safe.ts';
import { kept } from '../../core/settings.ts';
import { describe, errorText } from '../../core/values.ts';
import { isPending, latest, type Navigation, ROUTER, running } from './navigations.ts';
import { allRoutes, codeName, GUARD_KINDS, noteSecretSegments, referTo, routers } from './routes.ts';

const known = new Set<unknown>();

const current = (): Navigation | undefined => [...latest.values()].findLast(isPending) ?? running.trial;

const resolversOf = (route: Private): Private => ({
  ...route.resolve,
  title: route.resolve?.title ?? route.title,
});

function isGuard(token: unknown): boolean {
  if (known.has(token)) return true;
  for (const route of allRoutes()) {
    for (const it of [
      ...GUARD_KINDS.flatMap((kind) => route[kind] ?? []),
      ...Object.values(resolversOf(route)),
    ])
      known.add(it);
  }
  return known.has(token);
}

/** Where the routes of a call list the token, in the order in which the router gets to them. */
function placesOf(navigation: Navigation, token: unknown, [first, second, ...rest]: Private[]) {
  const listed = (route: Private, kind: string, list = route?.[kind] ?? []) =>
    Object.keys(list).flatMap((key) => (list[key] === token ? [{ kind, key, ...referTo(route) }] : []));
  if (Array.isArray(second)) {
    noteSecretSegments(first, second);
    return [...listed(first, 'canMatch'), ...listed(first, 'canLoad')];
  }
  if (rest.length) return listed(second.routeConfig, 'canDeactivate');
  if ('resolveStart' in navigation.marks)
    return listed(first.routeConfig, 'resolve', resolversOf(first.routeConfig));
  const [self, ...above] = first.pathFromRoot.map((it: Private) => it.routeConfig).reverse();
  return [...above.flatMap((it: Private) => listed(it, 'canActivateChild')), ...listed(self, 'canActivate')];
}

const callCounts = new WeakMap<object, unknown[]>();

function begin(token: unknown, code: unknown, args: Private[]): Private {
  const navigation = current() as Navigation;
  const places = placesOf(navigation, token, args);
  // One guard may be listed twice on the way to a route: as a parent's `canActivateChild`, and as its own.
  const subject = args[args.length > 3 ? 1 : 0];
  const earlier = callCounts.get(subject) ?? [];
  const place = places[earlier.filter((it) => it === token).length % places.length];
  if (places.length > 1) callCounts.set(subject, [...earlier, token]);
  const run = { ...place, name: codeName(token), verdict: 'pending', began: Date.now(), code };
  if (place) navigation.runs.push(run);
  return run;
}

function end(run: Private, verdict: string, value?: Private): void {
  if (run.verdict !== 'pending') return;
  const target = own(value, 'redirectTo') ?? value;
  const facts: Private = { verdict, ms: Date.now() - run.began };
  if (
    has(target, 'root', 'queryParamMap', 'fragment') &&
    !has(target, 'routeConfig') &&
    (target !== value || run.kind !== 'resolve')
  )
    Object.assign(facts, { verdict: 'redirected', redirectTo: String(target) });
  else if (verdict === 'threw')
    facts.error = value instanceof Error ? errorText(value) : describe(value, { depth: 1 });
  else if (verdict === 'resolved' && run.kind !== 'resolve') {
    facts.verdict = value === false ? 'refused' : 'allowed';
    if (typeof value !== 'boolean') facts.returned = describe(value, { depth: 0 });
  }
  Object.assign(run, facts);
}

function watch(run: Private, result: Private): unknown {
  const ending = (verdict: string) => (value: unknown) => quietly(() => end(run, verdict, value));
  if (has(result, 'lift', 'subscribe')) {
    // The router's own subscriber is passed on: a second subscription would repeat the work.
    return result.lift({
      call(subscriber: Private, source: Private) {
        for (const [method, verdict] of Object.entries({
          next: 'resolved',
          error: 'threw',
          complete: 'empty',
        }))
          quietly(() => spy(subscriber, method, ([value]) => end(run, verdict, value)));
        return source.subscribe(subscriber);
      },
    });
  }
  if (result instanceof Promise || result instanceof NativePromise)
    result.then(ending('resolved'), ending('threw'));
  // Another thenable may start its work anew at each `then`.
  else end(run, has(result, 'then') ? 'unknown' : 'resolved', result);
  return result;
}

function standIn(token: unknown, guard: Private): unknown {
  const watched =
    (code: Private, self?: unknown) =>
    (...args: unknown[]) => {
      const run = quietly(() => begin(token, code, args));
      running.run = run;
      try {
        const result = Reflect.apply(code, self, args);
        return quietly(() => watch(run, result)) ?? result;
      } catch (error) {
        quietly(() => end(run, 'threw', error));
        throw error;
      } finally {
        running.run = undefined;
      }
    };
  const methods = [...GUARD_KINDS, 'resolve'].filter((name) => typeof guard[name] === 'function');
  if (!methods.length && typeof guard !== 'function') return undefined;
  return Object.assign(
    watched(guard),
    Object.fromEntries(methods.map((it) => [it, watched(guard[it], guard)])),
  );
}

onService(ROUTER, (router, injector) => {
  if (router !== routers[0]) return;
  const prototype = Object.getPrototypeOf(injector);
  const { get } = prototype;
  let asked: unknown;
  prototype.get = function (token: Private, absent: unknown, options: unknown) {
    // An injector passes the same symbol on to its parent.
    if (typeof absent !== 'symbol' || absent === asked) return get.call(this, token, absent, options);
    asked = absent;
    const found = get.call(this, token, absent, options);
    const isFunction = found === absent && typeof token === 'function' && !own(token, '\u0275prov');
    const isWatched = (found !== absent || isFunction) && (running.trial || !kept.skipsGuards) && current();
    return (
      (isWatched && quietly(() => isGuard(token) && standIn(token, isFunction ? token : found))) || found
    );
  };
});
