// What Angular does while it renders a request, and the overrides that change it.

import { fieldsOf, has, isObject, own, type Private, quietly, spy } from '../../probe/src/core/safe.ts';
import { injectorStoredIn, isErrorHandlerToken } from '../../probe/src/core/shapes.ts';
import { noteStateKey, watchBackend, watchNitro, watchServerFunctions, watchXhr } from './calls.ts';
import { noteError } from './errors.ts';
import { type Exchange, now, scope, serverContextIn, since } from './exchange.ts';
import { watchRouter } from './router.ts';

const nativeSet = Map.prototype.set;
/** The requests in which no injector has been built yet. While there are any, `Map` is watched. */
const expected = new Set<Exchange>();
const seen = new WeakSet<object>();

/** A dev server may load Angular anew for any request. Returns what ends the watch. */
export function expectRender(exchange: Exchange): () => void {
  expected.add(exchange);
  Map.prototype.set = watchingSet;
  return () => stopExpecting(exchange);
}

function stopExpecting(exchange: Exchange): void {
  expected.delete(exchange);
  if (!expected.size) Map.prototype.set = nativeSet;
}

function watchingSet(this: Map<unknown, unknown>, key: unknown, record: unknown) {
  const injector = injectorStoredIn(this, record);
  if (injector) quietly(() => watchInjectors(Object.getPrototypeOf(injector)));
  return nativeSet.call(this, key, record);
}

function watchInjectors(prototype: Private): void {
  const building = scope.getStore()?.exchange;
  if (building) stopExpecting(building);
  if (seen.has(prototype)) return;
  seen.add(prototype);
  const { hydrate } = prototype;
  prototype.hydrate = function (token: unknown, record: unknown, flags: unknown) {
    const service = hydrate.call(this, token, record, flags);
    if (isObject(service) && !seen.has(service)) {
      seen.add(service);
      const exchange = scope.getStore()?.exchange;
      if (exchange) quietly(() => watchService(exchange, service, token));
    }
    return service;
  };
}

/** By shape: a production build has no class names. */
function watchService(exchange: Exchange, service: Private, token: Private): void {
  if (typeof own(service, 'document') === 'string' && has(service, 'url')) {
    exchange.shell = { html: service.document, at: now() };
    watchNitro();
  } else if (has(service, 'isCacheActive')) {
    exchange.facts.cacheOptions = Object.fromEntries(
      fieldsOf(service).map(([name, it]) => [name, Boolean(it)]),
    );
  } else if (has(service, 'renderToString', 'getDocument')) watchPlatform(exchange, service);
  else if (has(service, 'tick', 'attachView', 'components')) failIfAsked(exchange, service);
  else if (has(service, 'onSerializeCallbacks', 'toJson')) watchState(exchange, service);
  else if (has(service, 'navigateByUrl', 'routerState')) watchRouter(exchange, service);
  else if (has(service, 'handle', 'fetchImpl') || has(service, 'handle', 'xhrFactory')) {
    watchBackend(exchange, service);
  } else if (has(service, 'build', '\u0275loadImpl')) watchXhr(service);
  else if (has(service, 'readSeed', 'writeSeed', 'call')) watchServerFunctions(exchange, service);
  else if (isErrorHandlerToken(token)) spy(service, 'handleError', ([error]) => noteError(error, exchange));
}

/** The app that is started only to list its routes bootstraps no component, and so is spared. */
function failIfAsked(exchange: Exchange, app: Private): void {
  const failure = exchange.overrides.find((it) => it.kind === 'render-error');
  if (!failure) return;
  app.bootstrap = () => {
    const error = new Error(failure.message ?? `Thrown by Oriel's SSR override ${failure.id}`);
    exchange.facts.overrides.push(failure.id);
    noteError(error, exchange);
    throw error;
  };
}

function watchPlatform(exchange: Exchange, platform: Private): void {
  const { renderToString } = platform;
  const { facts } = exchange;
  platform.renderToString = function () {
    const html: string = renderToString.call(this);
    facts.context = serverContextIn(html);
    facts.renderMs = since(exchange.shell?.at ?? now());
    return html;
  };
}

function watchState(exchange: Exchange, state: Private): void {
  const { facts, overrides } = exchange;
  spy(state, 'set', ([key, value]) => noteStateKey(exchange, key, value));
  const { toJson } = state;
  state.toJson = function () {
    for (const { id, key, value } of overrides.filter((it) => it.kind === 'state-edit')) {
      delete this.onSerializeCallbacks[key as string];
      if (value === undefined) this.remove(key);
      else this.set(key, value);
      facts.overrides.push(id);
    }
    const json: string = toJson.call(this);
    facts.stateBytes = Buffer.byteLength(json);
    return json;
  };
}
