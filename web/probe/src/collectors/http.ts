// Requests through `fetch` and XHR: which are open, how they ended, and the credentials that they carry.

import { type Entry, Log } from '../core/log.ts';
import { conditions, sections } from '../core/questions.ts';
import { quietly, spy } from '../core/safe.ts';
import { noteSecret } from '../core/secrets.ts';
import { settings } from '../core/settings.ts';
import { cut } from '../core/values.ts';

interface Call {
  method: string;
  url: string;
  /** 0 for a network error; absent while the call is open. */
  status?: number;
  ms?: number;
}

const CREDENTIAL_HEADER = /^((proxy-)?authorization|.*(api-?key|auth-token|access-token|[cx]srf-token))$/i;
/** A request that stays open longer is a long poll, and the page does not wait for it. */
const LONG_POLL_MS = 10_000;

export const calls = new Log<Call>('http', settings.limits.httpCalls);

export const openRequests = (): number =>
  calls.entries.filter((call) => call.status === undefined && Date.now() - call.time < LONG_POLL_MS).length;

const begin = (method: string, url: string) =>
  calls.add({ method: method.toUpperCase(), url: cut(url, 2000) });

function end(call: Entry<Call> | undefined, status: number): void {
  if (!call) return;
  Object.assign(call, { status, ms: Date.now() - call.time });
  calls.renew(call);
}

function noteHeader(name: string, value: string): void {
  if (CREDENTIAL_HEADER.test(name)) noteSecret(value.replace(/^\w+ +/, ''));
}

globalThis.fetch = new Proxy(fetch, {
  apply(real, self, args: Parameters<typeof fetch>) {
    const call = quietly(() => {
      const [input, init] = args;
      const request = input instanceof Request ? input : undefined;
      for (const [name, value] of new Headers(init?.headers ?? request?.headers)) noteHeader(name, value);
      return begin(init?.method ?? request?.method ?? 'GET', request?.url ?? String(input));
    });
    // The app gets the derived promise, so that a rejection which it ignores is still reported as unhandled.
    return Reflect.apply(real, self, args).then(
      (response: Response) => {
        quietly(() => end(call, response.status));
        return response;
      },
      (error: unknown) => {
        quietly(() => end(call, 0));
        throw error;
      },
    );
  },
});

const { prototype } = XMLHttpRequest;
// Taken before zone.js replaces it: its listeners cause change detection.
const listen = EventTarget.prototype.addEventListener;
const opened = new WeakMap<XMLHttpRequest, [string, string]>();
spy(prototype, 'open', ([method, url], request) => opened.set(request, [method, String(url)]));
spy(prototype, 'setRequestHeader', ([name, value]) => noteHeader(name, String(value)));
spy(prototype, 'send', (_, request: XMLHttpRequest) => {
  const target = opened.get(request);
  const call = target && begin(...target);
  listen.call(request, 'loadend', () => end(call, request.status), { once: true });
});

const row = ({ method, url, status, ms }: Call) => ({ method, url, status: status ?? 'pending', ms });

sections.set('http', (limit) => ({
  total: calls.entries.length + calls.dropped,
  newest: calls.entries.slice(-limit).reverse().map(row),
}));

conditions.set('http-call', ({ after }) => {
  // Oriel compares the URLs, once it has masked them.
  const ended = calls.entries.filter((call) => call.position > after && call.status !== undefined);
  return { holds: ended.length > 0, state: ended.map(row) };
});
