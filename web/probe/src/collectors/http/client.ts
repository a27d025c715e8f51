// What only HttpClient knows: where the app asked for a request, and the responses that needed no network.

import { onService } from '../../core/boot.ts';
import { classOf, has, own, type Private, quietly, replace, spy, wallClock } from '../../core/safe.ts';
import { stackHere } from '../../core/stack.ts';
import { cut, describe } from '../../core/values.ts';
import { begin, calls, end, type Origin, sending, shortUrl, startOf, urlOf } from './calls.ts';

const RESPONSE_EVENT = 4;
/** By a request's context, which its clones in interceptors share. */
const origins = new WeakMap<object, Origin>();
const patched = new WeakSet<object>();

/** The same observable, with `around` in charge of each subscription. */
const subscribedBy = (source: Private, around: (subscribe: () => unknown, subscriber: Private) => unknown) =>
  Object.create(source, {
    subscribe: { value: (...args: unknown[]) => around(() => source.subscribe(...args), args[0]) },
  });

const textOf = (body: unknown): string =>
  typeof body === 'string' ? body : JSON.stringify(describe(body, { depth: 8, limit: 50 }));

/** A response or an HttpErrorResponse from a cache, an interceptor or a backend in memory. */
function noteUnsent(origin: Origin, request: Private, { status, body, error, url }: Private): void {
  const { method, urlWithParams } = request;
  // An interceptor that gives the request another context hides that it was sent.
  const answered = shortUrl(urlOf(url ?? urlWithParams));
  if (calls.entries.some((it) => !it.cached && it.began >= origin.began && it.url === answered)) return;
  sending.origin = origin;
  const sent = request.body && classOf(request.body) === Object ? textOf(request.body) : request.body;
  const call = begin('HttpClient', method, urlOf(urlWithParams), [], sent);
  end(call, {
    status,
    cached: true,
    response: { headers: [], body: startOf(textOf(body ?? error ?? null)) },
  });
}

/** Without the URL, which the call has. */
function noteThrown({ call }: Origin, error: unknown): void {
  if (call) call.thrown ??= cut(textOf(own(error, 'message') ?? error ?? null)).replace(/ for http\S+/, '');
}

function handleFrom(stack: string, handler: Private, request: Private): unknown {
  const origin: Origin = { stack, began: wallClock() };
  quietly(() => origins.set(request.context, origin));
  const events = handler.handle(request);
  const watch = (subscribe: () => unknown, subscriber: Private) => {
    for (const method of ['next', 'error']) {
      quietly(() =>
        spy(subscriber, method, ([event]) => {
          const isAnswer = method === 'next' ? event.type === RESPONSE_EVENT : event.status >= 400;
          if (isAnswer && !origin.call) noteUnsent(origin, request, event);
          if (method === 'error') noteThrown(origin, event);
        }),
      );
    }
    return subscribe();
  };
  return has(events, 'subscribe') ? subscribedBy(events, watch) : events;
}

function watchClient(client: Private): void {
  let prototype = client;
  while (!(own(prototype, 'request') && own(prototype, 'jsonp')))
    prototype = Object.getPrototypeOf(prototype);
  if (patched.has(prototype)) return;
  patched.add(prototype);
  prototype.request = new Proxy(prototype.request, {
    apply(real, self, args) {
      // `request` reads `this.handler` at each subscription, when the caller is long off the stack.
      const stack = stackHere();
      const handler = { handle: (request: unknown) => handleFrom(stack, self.handler, request) };
      return Reflect.apply(real, Object.create(self, { handler: { value: handler } }), args);
    },
  });
}

function watchBackend(backend: Private): void {
  const { handle } = backend;
  const value = (request: Private) => {
    const origin = origins.get(request.context);
    return subscribedBy(handle.call(backend, request), (subscribe, subscriber) => {
      // Here, since an interceptor may retry or swallow the failure.
      if (origin) quietly(() => spy(subscriber, 'error', ([error]) => noteThrown(origin, error)));
      sending.origin = origin;
      try {
        return subscribe();
      } finally {
        sending.origin = undefined;
      }
    });
  };
  replace(backend, 'handle', value);
}

onService(['jsonp', 'request', 'handler'], watchClient);
onService(
  ['handle'],
  (backend) => ('createRequestInit' in backend || 'xhrFactory' in backend) && watchBackend(backend),
);
