// Records `XMLHttpRequest`, and applies the rules to it.

import type { Effect } from '../../core/http-rules.ts';
import type { Entry } from '../../core/log.ts';
import { later, quietly, spy, wallClock } from '../../core/safe.ts';
import { begin, type Call, end, type Pairs, shortUrl, startOf, urlOf } from './calls.ts';

interface Opened {
  method: string;
  url: URL;
  isAsync: boolean;
  headers: Pairs;
  call?: Entry<Call>;
  /** A rule keeps it from the network, for now or for good. */
  isHeld?: boolean;
  /** The members that hide the real ones, once a rule has ended it. */
  faked?: string[];
}

const opened = new WeakMap<XMLHttpRequest, Opened>();
const watched = new WeakSet<XMLHttpRequest>();

function textOf({ responseType, response }: XMLHttpRequest): string | undefined {
  if (responseType === 'json') return startOf(JSON.stringify(response));
  return typeof response === 'string' ? startOf(response) : undefined;
}

function onEvent(this: XMLHttpRequest, event: Event): void {
  quietly(() => {
    const { call, url } = opened.get(this) ?? {};
    if (!call) return;
    if (event.type === 'abort') end(call, { status: 0, cancelled: true });
    else if (event.type !== 'readystatechange') {
      end(call, { status: 0, error: event.type === 'timeout' ? 'timed out' : 'network error' });
    } else if (this.status) {
      call.waitMs ??= wallClock() - call.began;
      if (this.readyState !== this.DONE) return;
      // Not at `load`: by then the app may have opened it again.
      const lines = this.getAllResponseHeaders().matchAll(/^(.+?): (.*)$/gm);
      const headers: Pairs = [...lines].map(([, name = '', value = '']) => [name, value]);
      const { status, response, responseURL } = this;
      const isRedirected = responseURL !== url?.href.split('#')[0];
      end(call, {
        status,
        response: { headers, body: textOf(this) },
        bytes: response instanceof Blob ? response.size : (response?.byteLength ?? call.bytes),
        redirectedTo: isRedirected ? shortUrl(urlOf(responseURL)) : undefined,
      });
    }
  });
}

function onProgress(this: XMLHttpRequest, event: Event): void {
  const call = opened.get(this)?.call;
  if (call) call.bytes = (event as ProgressEvent).loaded;
}

/** Ends a request that never went out, with the events of one that did. */
function finish(request: XMLHttpRequest, state: Opened, ending: string, reply?: Effect['reply']): void {
  const { status = 0, text = '', type = '' } = reply ?? {};
  const bytes = new TextEncoder().encode(text);
  const responses: Record<string, () => unknown> = {
    json: () => quietly(() => JSON.parse(text)),
    blob: () => new Blob([text], { type }),
    arraybuffer: () => bytes.buffer,
    document: () => null,
  };
  const parse = responses[request.responseType];
  const members = {
    readyState: request.DONE,
    status,
    response: parse ? ((reply && parse()) ?? null) : text,
    responseText: text,
    responseURL: reply ? state.url.href.split('#')[0] : '',
    getAllResponseHeaders: () => (reply ? `content-type: ${type}\r\n` : ''),
    getResponseHeader: (name: string) => (reply && name.toLowerCase() === 'content-type' ? type : null),
  };
  Object.assign(state, { isHeld: false, faked: Object.keys(members) });
  for (const [name, value] of Object.entries(members)) {
    Object.defineProperty(request, name, { value, configurable: true });
  }
  for (const name of [...(reply ? ['progress'] : []), 'readystatechange', ending, 'loadend']) {
    request.dispatchEvent(new ProgressEvent(name, { loaded: bytes.length }));
  }
}

function hold(request: XMLHttpRequest, state: Opened, { delayMs, reply }: Effect, send: () => void): void {
  const isLate = request.timeout > 0 && request.timeout <= delayMs;
  const release = () => {
    if (!state.isHeld) return;
    state.isHeld = false;
    if (isLate) finish(request, state, 'timeout');
    else if (!reply) send();
    else if (reply.status) finish(request, state, 'load', reply);
    else finish(request, state, 'error');
  };
  state.isHeld = true;
  if (state.isAsync) later(release, isLate ? request.timeout : delayMs);
  else release();
}

quietly(() => {
  const { prototype } = XMLHttpRequest;
  // Taken before zone.js replaces it: its listeners cause change detection.
  const listen = EventTarget.prototype.addEventListener;

  spy(prototype, 'open', ([method, url, ...rest], request) => {
    const last = opened.get(request);
    opened.delete(request);
    if (last) last.isHeld = false;
    if (last?.call) end(last.call, { status: 0, cancelled: true });
    for (const name of last?.faked ?? []) delete request[name];
    opened.set(request, { method, url: urlOf(url), isAsync: !rest.length || rest[0], headers: [] });
    if (watched.has(request)) return;
    watched.add(request);
    // Capturing listeners come before the app's own.
    for (const type of ['readystatechange', 'error', 'timeout', 'abort']) {
      listen.call(request, type, onEvent, true);
    }
    listen.call(request, 'progress', onProgress);
  });

  spy(prototype, 'setRequestHeader', ([name, value], request) =>
    opened.get(request)?.headers.push([name.toLowerCase(), String(value)]),
  );

  spy(prototype, 'abort', (_, request) => {
    const state = opened.get(request);
    if (state?.isHeld) finish(request, state, 'abort');
  });

  prototype.send = new Proxy(prototype.send, {
    apply(real, request: XMLHttpRequest, args) {
      const state = opened.get(request);
      const send = () => Reflect.apply(real, request, args);
      if (!state || state.call) return send();
      const call = quietly(() => begin('xhr', state.method, state.url, state.headers, args[0]));
      state.call = call;
      if (call?.effect) return hold(request, state, call.effect, send);
      try {
        return send();
      } finally {
        // A synchronous request that fails throws, and sends no event.
        if (call && !state.isAsync) end(call, { status: 0, error: 'network error' });
      }
    },
  });
});
