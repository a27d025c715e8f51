// The log of requests, which `fetch`, XHR and HttpClient all write to.

import { hasDom } from '../../core/dom.ts';
import { type Effect, effectOf } from '../../core/http-rules.ts';
import { type Entry, Log } from '../../core/log.ts';
import { quietly, wallClock } from '../../core/safe.ts';
import { noteSecret } from '../../core/secrets.ts';
import { settings } from '../../core/settings.ts';
import { stackHere } from '../../core/stack.ts';
import { cut } from '../../core/values.ts';
import { running } from '../router/navigations.ts';

export type Pairs = [string, string][];

export interface Message {
  headers: Pairs;
  body?: string;
}

/** Where the app asked HttpClient for a request. */
export interface Origin {
  stack: string;
  began: number;
  /** The last that was sent for it. */
  call?: Call;
}

export interface Call {
  id: number;
  method: string;
  /** Without the page's own origin. */
  url: string;
  via: 'fetch' | 'xhr' | 'HttpClient';
  began: number;
  navigation?: typeof running.started;
  $at: string;
  request: Message;
  effect?: Effect;
  /** 0 for a network error or a cancel; absent while the call is open. */
  status?: number;
  ms?: number;
  /** Until the response's headers came. */
  waitMs?: number;
  bytes?: number;
  response?: Message;
  redirectedTo?: string;
  error?: string;
  /** What HttpClient or an interceptor failed with. It may come before the probe has read the response. */
  thrown?: string;
  cancelled?: boolean;
  cached?: boolean;
}

const CREDENTIAL_HEADER = /^((proxy-)?authorization|.*(api-?key|auth-token|access-token|[cx]srf-token))$/i;
const MAX_BODY = 32_000;

export const calls = new Log<Call>('http', 'httpCalls');
/** `origin` is set while an HttpClient backend sends. */
export const sending: { origin?: Origin } = {};
let count = 0;

export const urlOf = (text: unknown): URL => new URL(String(text), hasDom ? document.baseURI : undefined);
/** The rest of a `data:` URL is its response. */
export const shortUrl = ({ href, origin, pathname, search }: URL): string =>
  cut(hasDom && origin === location.origin ? pathname + search : href.replace(/^(data:.*?,).+/, '$1…'), 2000);

/** The start of a body, as a copy: a slice would keep the whole alive. */
export function startOf(text: string): string {
  if (text.length <= MAX_BODY) return text;
  return structuredClone(cut(text.slice(0, 2 * MAX_BODY), MAX_BODY).replace(/ \(\d+ characters\)$/, ''));
}

function bodyText(body: unknown): string | undefined {
  if (body === undefined || body === null) return undefined;
  if (typeof body === 'string' || body instanceof URLSearchParams) return startOf(String(body));
  if (!(body instanceof FormData)) return Object.prototype.toString.call(body).replace('object ', '');
  const fields = [...body].map(([name, it]) => [name, typeof it === 'string' ? it : `[File ${it.name}]`]);
  return startOf(JSON.stringify(Object.fromEntries(fields)));
}

export function begin(via: Call['via'], verb: string, url: URL, headers: Pairs, body?: unknown): Entry<Call> {
  const { origin } = sending;
  const method = verb.toUpperCase();
  sending.origin = undefined;
  for (const [name, value] of headers) {
    if (CREDENTIAL_HEADER.test(name)) noteSecret(value.replace(/^\w+ +/, ''));
  }
  const call = calls.add({
    id: ++count,
    method,
    url: shortUrl(url),
    via: origin ? 'HttpClient' : via,
    began: wallClock(),
    navigation: running.started,
    $at: origin?.stack ?? stackHere(),
    request: { headers, body: bodyText(body) },
    effect: via === 'HttpClient' ? undefined : effectOf(settings.httpRules ?? [], 'client', method, url),
  });
  if (origin) origin.call = call;
  return call;
}

export function end(call: Entry<Call>, outcome: Partial<Call> & { status: number }): void {
  if (call.status !== undefined) return;
  Object.assign(call, outcome, { ms: wallClock() - call.began });
  // GraphQL reports a failure with the status 200.
  if (call.request.body?.includes('"query"') && call.response?.body?.includes('"errors"'))
    call.error ??= quietly(() =>
      cut(`GraphQL: ${JSON.parse(`${call.response?.body}`).errors[0].message.trim()}`),
    );
  // One that was dropped while it was open has been counted.
  if (calls.entries.includes(call)) calls.renew(call);
}
