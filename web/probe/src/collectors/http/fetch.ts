// Records `fetch`, and applies the rules to it.

import { fetchUnder } from '../../core/http-rules.ts';
import type { Entry } from '../../core/log.ts';
import { own, quietly, wallClock } from '../../core/safe.ts';
import { errorText } from '../../core/values.ts';
import { begin, type Call, end, shortUrl, startOf, urlOf } from './calls.ts';

/** A copy of a body keeps its connection open, so none is made of what may be a stream without end. */
const DOCUMENT_TYPE = /[/+](json|xml|html)\s*(;|$)/i;
const MAX_READ_BYTES = 4 << 20;

function fail(call: Entry<Call>, error: unknown, signal?: AbortSignal | null): void {
  const isTimeout = error instanceof DOMException && error.name === 'TimeoutError';
  if (signal?.aborted && !isTimeout) end(call, { status: 0, cancelled: true });
  else end(call, { status: 0, error: error instanceof Error ? errorText(error) : 'failed' });
}

async function receive(call: Entry<Call>, response: Response): Promise<void> {
  const { status, headers, redirected, url, type: kind } = response;
  const [type, length] = [headers.get('content-type') ?? '', headers.get('content-length')];
  call.waitMs = wallClock() - call.began;
  call.response = { headers: [...headers], body: kind === 'opaque' ? '[opaque]' : undefined };
  if (redirected) call.redirectedTo = shortUrl(urlOf(url));
  let bytes = length ? Number(length) : undefined;
  const isText = DOCUMENT_TYPE.test(type) || (type.startsWith('text/') && length) || own(response, 'url');
  const reader = isText && response.clone().body?.getReader();
  if (reader) {
    const decoder = new TextDecoder();
    let [text, read] = ['', 0];
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      if (text.length < 100_000) text += decoder.decode(chunk.value, { stream: true });
      read += chunk.value.length;
      if (read > MAX_READ_BYTES) break;
    }
    if (read <= MAX_READ_BYTES) bytes = read;
    reader.cancel().catch(() => {});
    call.response.body = startOf(text);
  }
  end(call, { status, bytes });
}

if (typeof fetch === 'function')
  globalThis.fetch = new Proxy(fetch, {
    apply(real, self, args: Parameters<typeof fetch>) {
      const send = (): Promise<Response> => Reflect.apply(real, self, args);
      const begun = quietly(() => {
        const [input, init] = args;
        const request = input instanceof Request ? input : undefined;
        const url = urlOf(request?.url ?? input);
        const headers = [...new Headers(init?.headers ?? request?.headers)];
        const method = init?.method ?? request?.method ?? 'GET';
        const call = begin('fetch', method, url, headers, init?.body ?? request?.body);
        return { call, url, signal: init?.signal ?? request?.signal };
      });
      if (!begun) return send();
      const { call, url, signal } = begun;
      const failed = (error: unknown) => quietly(() => fail(call, error, signal));
      // The app gets the derived promise, so that a rejection which it ignores is still reported as unhandled.
      return (call.effect ? fetchUnder(call.effect, url, signal, send) : send()).then(
        (response) => {
          receive(call, response).catch(failed);
          return response;
        },
        (error: unknown) => {
          failed(error);
          throw error;
        },
      );
    },
  });
