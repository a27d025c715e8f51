// The requests that any HTTP server of this process answers.

import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Server } from 'node:net';
import { matchesPattern } from '../../probe/src/core/http-rules.ts';
import { later, type Private, quietly, spy } from '../../probe/src/core/safe.ts';
import { noteErrorPage } from './errors.ts';
import { type Exchange, type Facts, now, scope, serverContextIn, since } from './exchange.ts';
import { isConnected, isOriels, report, settings } from './link.ts';
import { expectRender } from './render.ts';

const ASSET_PATH =
  /^\/(@|node_modules\/|\.well-known\/)|\.([cm]?[jt]s|css|map|ico|png|jpe?g|gif|svg|webp|avif|woff2?)$/;
const ASSET_DESTINATION = /^(script|style|image|font|audio|video|manifest|\w*worker)$/;
/** Of a response, to find how it was rendered or why it failed. */
const MAX_READ_BYTES = 1 << 20;
const PENDING_AFTER_MS = 2000;

const noFacts = (): Facts => ({ calls: [], droppedCalls: 0, navigations: [], overrides: [] });

export function watchRequests(): void {
  const { emit } = Server.prototype;
  // HTTP, HTTPS and HTTP/2 servers all inherit this.
  Server.prototype.emit = function (this: Server, ...args: Private[]): boolean {
    const proceed = () => Reflect.apply(emit, this, args);
    const exchange = args[0] === 'request' && isConnected() && quietly(() => begin(args[1], args[2]));
    return exchange ? scope.run({ exchange }, proceed) : proceed();
  };
}

function begin(request: IncomingMessage, response: ServerResponse): Exchange | undefined {
  const { method, url: path, headers } = request;
  const url = new URL(`http://${headers.host ?? headers[':authority']}${path}`);
  if (isOriels(url.pathname)) return undefined;
  const destination = String(headers['sec-fetch-dest']);
  const wantsPage = destination === 'document' || Boolean(headers.accept?.includes('text/html'));
  if (!wantsPage && (ASSET_PATH.test(url.pathname) || ASSET_DESTINATION.test(destination))) return undefined;
  const exchange: Exchange = {
    id: `r${randomBytes(4).toString('hex')}`,
    url,
    facts: noFacts(),
    overrides: settings.overrides.filter((it) => it.enabled && matchesPattern(url, it.pattern)),
    errors: [],
  };
  const began = now();
  const stopExpecting = expectRender(exchange);
  const sent = watchResponse(response, exchange, wantsPage, () => finish('answered'));
  // A stream of events stays open, and is no render.
  spy(response, 'writeHead', stopExpecting);
  // A render that never becomes stable would otherwise not be seen at all.
  const tellIfPage = () => (wantsPage || exchange.shell) && tell('pending');
  const slow = later(() => quietly(tellIfPage), PENDING_AFTER_MS).unref();
  let isReported = false;
  function finish(state: 'answered' | 'aborted'): void {
    if (isReported) return;
    isReported = true;
    stopExpecting();
    clearTimeout(slow);
    tell(state);
  }
  function tell(state: 'answered' | 'aborted' | 'pending'): void {
    const { id, facts } = exchange;
    const { statusCode: status } = response;
    const responseHeaders = { ...response.getHeaders(), ...sent.headers };
    const isReadable = !responseHeaders['content-encoding'] && sent.bytes > 0;
    const text = isReadable ? Buffer.concat(sent.start).toString() : '';
    if (status >= 500) noteErrorPage(exchange, text);
    report('request', {
      ...facts,
      id,
      method,
      url: path,
      host: url.host,
      began,
      ms: since(began),
      status: state === 'answered' ? status : undefined,
      isPending: state === 'pending',
      bytes: sent.bytes,
      failure: status >= 400 ? quietly(() => String(JSON.parse(text).message ?? '')) : undefined,
      wantsPage,
      isReadable,
      context: facts.context ?? serverContextIn(text),
      matchedOverrides: exchange.overrides.map((it) => it.id),
      requestHeaders: asTexts(headers),
      responseHeaders: asTexts(responseHeaders),
    });
  }
  response.once('close', () => quietly(() => finish('aborted')));
  const override = exchange.overrides.find((it) => it.kind === 'client-render');
  if (override) answerWithShell(response, exchange, override.id);
  return exchange;
}

const asTexts = (headers: object): Record<string, string> =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, [value].flat().join(', ')]));

/** `onEnd` runs before the last bytes leave, so Oriel knows of a request by the time that it is answered. */
function watchResponse(response: ServerResponse, exchange: Exchange, wantsPage: boolean, onEnd: () => void) {
  const sent = { bytes: 0, start: [] as Buffer[], headers: {} as Record<string, unknown> };
  const isHtml = () => /html/.test(`${sent.headers['content-type'] ?? response.getHeader('content-type')}`);
  const note = ([chunk, encoding]: Private[]) => {
    if (!chunk || typeof chunk === 'function') return;
    if (sent.bytes < MAX_READ_BYTES && (isHtml() || response.statusCode >= 400)) {
      sent.start.push(Buffer.from(chunk.slice(0, MAX_READ_BYTES)));
    }
    sent.bytes += Buffer.byteLength(chunk, typeof encoding === 'string' ? (encoding as Private) : undefined);
  };
  spy(response, 'writeHead', (args) => {
    const given = args.find((it) => typeof it === 'object' && !Array.isArray(it)) ?? {};
    for (const [name, value] of Object.entries(given)) sent.headers[name.toLowerCase()] = value;
    // By this a page knows which request it came from.
    if (wantsPage) response.appendHeader('server-timing', `oriel;desc=${exchange.id}`);
  });
  spy(response, 'write', note);
  spy(response, 'end', (args) => {
    note(args);
    onEnd();
  });
  return sent;
}

/** Whatever comes of a render, even an error, the answer is the HTML that it began with. */
function answerWithShell(response: ServerResponse, exchange: Exchange, id: string): void {
  const real = { writeHead: response.writeHead, write: response.write, end: response.end };
  for (const name of ['writeHead', 'write', 'end'] as const) {
    (response as Private)[name] = (...args: unknown[]) => {
      const { shell } = exchange;
      if (!shell) return Reflect.apply(real[name], response, args);
      const callback = args.find((it) => typeof it === 'function') as (() => void) | undefined;
      if (name !== 'end') {
        if (callback) process.nextTick(callback);
        return name === 'write' || response;
      }
      exchange.facts = { ...noFacts(), overrides: [id] };
      for (const stale of ['content-encoding', 'content-length', 'etag', 'location'])
        response.removeHeader(stale);
      response.setHeader('content-type', 'text/html; charset=utf-8').setHeader('cache-control', 'no-store');
      Reflect.apply(real.writeHead, response, [200, 'OK']);
      // A mount has added its script to the page that is thrown away.
      const html = (response as Private)[Symbol.for('oriel.addScript')]?.(shell.html) ?? shell.html;
      return Reflect.apply(real.end, response, [html, callback]);
    };
  }
}
