// The requests that the server makes while it answers one, and the HTTP rules for them.

import { type Effect, effectOf, fetchUnder } from '../../probe/src/core/http-rules.ts';
import { has, type Private, quietly, spy } from '../../probe/src/core/safe.ts';
import { type Call, type Exchange, now, scope, since } from './exchange.ts';
import { settings } from './link.ts';

const MAX_CALLS = 200;
const RESPONSE_EVENT = 4;
const CREDENTIAL_HEADERS = ['authorization', 'proxy-authorization', 'cookie'];
const watched = new WeakSet<object>();
/** The call whose answer is on its way through the interceptors, of which the transfer cache is one. */
let delivering: Call | undefined;

function begin({ facts, url: base }: Exchange, via: Call['via'], method: string, url: string): Call {
  const call = { via, method: method.toUpperCase(), url: new URL(url, base).href, began: now() };
  if (facts.calls.length < MAX_CALLS) facts.calls.push(call);
  else facts.droppedCalls++;
  return call;
}

function end(call: Call, status: number | undefined): void {
  if (call.ms === undefined)
    Object.assign(call, { status, ms: since(call.began), cancelled: status === undefined });
}

function effectOn(call: Call): Effect | undefined {
  const effect = effectOf(settings.rules, 'server', call.method, new URL(call.url));
  if (effect) Object.assign(call, { rules: effect.rules, isReplaced: Boolean(effect.reply) });
  return effect;
}

/** The app's own subscribers may store things too. The cache's entries have a `b` for the body. */
export function noteStateKey({ facts }: Exchange, key: string, value: Private): void {
  if (key.startsWith('analog_')) {
    const call = facts.calls.findLast((it) => it.via === 'nitro' && it.url.endsWith(value.url));
    if (call) call.stateKey = key;
  }
  if (delivering && has(value, 'b', 's')) delivering.stateKey ??= key;
}

/** HttpClient's last handler, on `fetch` or XHR. */
export function watchBackend(exchange: Exchange, backend: Private): void {
  const { handle } = backend;
  backend.handle = function (request: Private) {
    const source = handle.call(this, request);
    return new source.constructor((observer: Private) => {
      const call = quietly(() => begin(exchange, 'HttpClient', request.method, request.urlWithParams));
      if (!call) return source.subscribe(observer);
      const deliver = (how: string) => (event: Private) => {
        const isAnswer = event?.type === RESPONSE_EVENT;
        if (isAnswer || how === 'error') end(call, event?.status ?? 0);
        if (isAnswer) call.traits = quietly(() => traitsOf(request, event));
        delivering = isAnswer ? call : undefined;
        scope.run({ exchange }, () => observer[how](event));
        delivering = undefined;
      };
      const subscription = scope.run({ exchange, call }, () =>
        source.subscribe({ next: deliver('next'), error: deliver('error'), complete: deliver('complete') }),
      );
      return () => {
        end(call, undefined);
        subscription.unsubscribe();
      };
    });
  };
}

const traitsOf = (request: Private, response: Private) => ({
  optedOut: request.transferCache === false,
  credentialHeader: CREDENTIAL_HEADERS.find((name) => request.headers.has(name)),
  withCredentials: request.withCredentials || ['include', 'same-origin'].includes(request.credentials),
  cacheControl: [
    request.cache,
    request.headers.get('cache-control'),
    response.headers.get('cache-control'),
  ].join(),
  setsCookie: response.headers.has('set-cookie'),
});

export function watchFetch(): void {
  globalThis.fetch = new Proxy(fetch, {
    apply(real, self, args: Parameters<typeof fetch>) {
      const send = (): Promise<Response> => Reflect.apply(real, self, args);
      const { exchange, call: ofBackend } = scope.getStore() ?? {};
      const [input, init] = args;
      // Only a render's calls: those of an API handler are not the page's.
      if (!exchange?.shell) return send();
      const request = input instanceof Request ? input : undefined;
      const method = init?.method ?? request?.method ?? 'GET';
      const call =
        ofBackend ?? quietly(() => begin(exchange, 'fetch', method, request?.url ?? String(input)));
      if (!call) return send();
      const effect = effectOn(call);
      const signal = init?.signal ?? request?.signal;
      const answer = effect ? fetchUnder(effect, new URL(call.url), signal, send) : send();
      return ofBackend ? answer : ending(call, answer, (response) => response.status);
    },
  });
}

/** The app gets the derived promise, so that a rejection which it ignores is still unhandled. */
const ending = <T>(call: Call, answer: Promise<T>, statusOf: (value: T) => number): Promise<T> =>
  answer.then(
    (value) => {
      end(call, statusOf(value));
      return value;
    },
    (error) => {
      end(call, error?.name === 'AbortError' ? undefined : (error?.status ?? 0));
      throw error;
    },
  );

/** Angular's XHR on the server is the `xhr2` package, whose state is in plain fields. */
export function watchXhr(factory: Private): void {
  const { build } = factory;
  factory.build = function () {
    const xhr = build.call(this);
    const call = scope.getStore()?.call;
    const effect = call && effectOn(call);
    if (!effect) return xhr;
    const { send } = xhr;
    const { reply, delayMs } = effect;
    const answer = (body: unknown) => {
      if (!reply) return send.call(xhr, body);
      const { status, text, type } = reply;
      const response = xhr.responseType === 'arraybuffer' ? new TextEncoder().encode(text).buffer : text;
      Object.assign(xhr, { readyState: 4, status, statusText: '', response, responseText: text });
      xhr._responseHeaders = { 'content-type': type };
      xhr._dispatchProgress(status ? 'load' : 'error');
    };
    xhr.send = (body: unknown) => {
      const timer = setTimeout(answer, delayMs, body);
      spy(xhr, 'abort', () => clearTimeout(timer));
    };
    return xhr;
  };
}

/** In a built Analog server, HttpClient's calls to the app itself go to Nitro with no request. */
export function watchNitro(): void {
  const nitro = (globalThis as Private).$fetch;
  if (!nitro?.raw || watched.has(nitro)) return;
  watched.add(nitro);
  const { raw } = nitro;
  nitro.raw = function (url: string, options: Private) {
    const exchange = scope.getStore()?.exchange;
    const call = exchange?.shell && quietly(() => begin(exchange, 'nitro', options?.method ?? 'GET', url));
    const answer = raw.call(this, url, options);
    return call ? ending(call, answer, (response: Response) => response.status) : answer;
  };
}

/** During a render, Analog runs a server function in this process, with no request. */
export function watchServerFunctions(exchange: Exchange, client: Private): void {
  const { call: run } = client;
  spy(client, 'writeSeed', ([target, input]) => {
    const call = exchange.facts.calls.findLast((it) => it.url.endsWith(target.url) && !it.stateKey);
    if (call) call.stateKey = client.stateKey(target, input);
  });
  client.call = function (target: Private, input: unknown) {
    const call = quietly(() => begin(exchange, 'serverFn', target.method, target.url));
    const answer = run.call(this, target, input);
    return call ? ending(call, answer, () => 200) : answer;
  };
}
