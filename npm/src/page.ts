// Adds Oriel's script to a page as the app's server writes it. This cannot wait for the child: a server that has
// written its head or its end expects to find them sent.

import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';

interface Addresses {
  /** The page's. */
  host: string;
  base: string;
  /** Each that the overlay may show. */
  panels: string[];
  /** The origin of the probe's socket. */
  sockets: string;
}

type Write = (...args: unknown[]) => unknown;

/** Past this much of comments, the script goes in where the markup is whole. */
const MAX_HELD = 1 << 20;
/** All that may come before the first script, in bytes read as Latin-1. */
const PREAMBLE =
  /^(?:\xef\xbb\xbf)?(?:\s|<!--.*?-->|<(?!!--)[!?][^>]*>|<html(?=[\s>])(?:"[^"]*"|'[^']*'|[^'">])*>)*(<head(?=[\s>])(?:"[^"]*"|'[^']*'|[^'">])*>)?/is;
const UNFINISHED = /^(.{0,5}$|<[!?]|<html\s|<head\s)/is;
const POLICIES = ['content-security-policy', 'content-security-policy-report-only'];

/** HTML that the app fetches or frames for its own use must reach it unchanged. */
export function isForPage({ method, headers }: IncomingMessage): boolean {
  const destination = headers['sec-fetch-dest'];
  return (
    method !== 'HEAD' && (destination ? destination === 'document' : /text\/html/.test(`${headers.accept}`))
  );
}

export function addScript(request: IncomingMessage, response: ServerResponse, to: Addresses): void {
  for (const name of ['accept-encoding', 'if-none-match', 'if-modified-since']) delete request.headers[name];
  const [nonce, folder] = [randomUUID(), `${to.base}__oriel/`];
  const script = `<script src="${folder}probe.js" nonce="${nonce}" data-mount></script>`;
  const real = response as unknown as Record<'writeHead' | 'write' | 'end', Write>;
  const { writeHead, write, end } = real;
  /** The page's first bytes, from the head until the script is in. */
  let held: string | undefined;
  let isDecided = false;

  const decide = (): void => {
    if (isDecided) return;
    isDecided = true;
    const header = (name: string) => `${response.getHeader(name) ?? ''}`;
    const isPage =
      /^text\/html/i.test(header('content-type')) &&
      !/^attachment/i.test(header('content-disposition')) &&
      /^(identity)?$/.test(header('content-encoding')) &&
      ![204, 206, 304].includes(response.statusCode);
    if (!isPage || response.headersSent) return;
    held = '';
    for (const name of ['content-length', 'etag', 'last-modified']) response.removeHeader(name);
    for (const name of POLICIES.filter(header)) {
      response.setHeader(name, widen(header(name), nonce, `${to.host}${folder}`, to));
    }
  };

  real.writeHead = (status, ...rest) => {
    const given = rest.find((it) => typeof it === 'object') ?? {};
    const list: string[] = Array.isArray(given) ? (Array.isArray(given[0]) ? given.flat() : given) : [];
    for (let at = 0; at < list.length; at += 2) response.removeHeader(`${list[at]}`);
    for (let at = 0; at < list.length; at += 2) response.appendHeader(`${list[at]}`, list[at + 1] ?? '');
    if (!Array.isArray(given))
      for (const [name, value] of Object.entries(given)) response.setHeader(name, value);
    response.statusCode = status as number;
    decide();
    return writeHead.call(response, status, ...rest.filter((it) => typeof it === 'string'));
  };

  const passing = (send: Write, isLast: boolean): Write => {
    return (...args) => {
      decide();
      if (held === undefined) return send.apply(response, args);
      const [chunk, encoding] = args.filter((it) => typeof it !== 'function');
      held += Buffer.from((chunk ?? '') as string, encoding as BufferEncoding).toString('latin1');
      const [preamble = '', head] = PREAMBLE.exec(held) ?? [];
      const rest = held.slice(preamble.length);
      const isKnown = isLast || head || held.length > MAX_HELD || !UNFINISHED.test(rest);
      if (isKnown) held = undefined;
      const bytes = Buffer.from(isKnown ? preamble + script + rest : '', 'latin1');
      return send.call(
        response,
        bytes,
        undefined,
        args.find((it) => typeof it === 'function'),
      );
    };
  };
  // The hook is beneath this, and under `client-render` sends a page of its own in place of the app's.
  Object.assign(response, {
    [Symbol.for('oriel.addScript')]: (html: string) => html.replace(PREAMBLE, (start) => start + script),
  });
  real.write = passing(write, false);
  real.end = passing(end, true);
}

/** Widens each policy in a header by Oriel's script, its socket and its frame, and by nothing else. */
function widen(header: string, nonce: string, folder: string, { panels, sockets }: Addresses): string {
  const ports = new Set(panels.map((url) => new URL(url).port));
  const frames = [...ports].map((port) => `http://localhost:${port} http://127.0.0.1:${port}`).join(' ');
  const widenOne = (policy: string): string => {
    const directives = policy.split(';').map((directive) => directive.trim().split(/\s+/));
    const allow = (names: string[], sources: (present: string) => string): void => {
      const named = (name: string) => directives.find(([first]) => first?.toLowerCase() === name);
      const governing = [...names, 'default-src'].map(named).find(Boolean);
      if (!governing) return;
      const present = governing.slice(1).filter((source) => !/^'none'$/i.test(source));
      const widened = [...present, sources(present.join(' '))];
      if (governing[0]?.toLowerCase() === names[0] || governing === named('script-src')) {
        governing.splice(1, Infinity, ...widened);
      } else directives.push([`${names[0]}`, ...widened]);
    };
    // `strict-dynamic` ignores URLs. Elsewhere a nonce would switch `unsafe-inline` off.
    allow(['script-src-elem', 'script-src'], (present) =>
      /'strict-dynamic'/i.test(present) ? `'nonce-${nonce}'` : `${folder}probe.js`,
    );
    allow(['connect-src'], () => `${folder}addresses ${sockets}`);
    allow(['frame-src', 'child-src'], () => frames);
    return directives
      .map((directive) => directive.join(' '))
      .filter(Boolean)
      .join('; ');
  };
  return header.split(',').map(widenOne).join(', ');
}
