// Adds Oriel's script to a page as the app's server writes it. This cannot wait for the child: a server that has
// written its head or its end expects to find them sent.

import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { binaryPath } from './binary.ts';

/** What the mount's child says once it is ready. */
export interface Ready {
  base: string;
  /** Where requests below `base` go. */
  port: number;
  hook: string;
  /** The panel that is shown, which is another server's if this one has joined it. */
  panel: string;
  own: string;
  link: string;
  /** Where the script goes: patterns over bytes, from crates/angular-live/src/front/inject.rs. */
  placement: { preamble: string; unfinished: string; maxHeld: number };
}

type Write = (...args: unknown[]) => unknown;

const POLICIES = ['content-security-policy', 'content-security-policy-report-only'];

/** HTML that the app fetches or frames for its own use must reach it unchanged. */
export function isForPage({ method, headers }: IncomingMessage): boolean {
  const destination = headers['sec-fetch-dest'];
  return (
    method !== 'HEAD' && (destination ? destination === 'document' : /text\/html/.test(`${headers.accept}`))
  );
}

export function addScript(
  request: IncomingMessage,
  response: ServerResponse,
  host: string,
  ready: Ready,
): void {
  for (const name of ['accept-encoding', 'if-none-match', 'if-modified-since']) delete request.headers[name];
  const [nonce, folder] = [randomUUID(), `${ready.base}__oriel/`];
  // A browser compiles a script anew for each nonce, so only a page with a policy gets one.
  const script = (): string => {
    const attribute = POLICIES.some((name) => response.hasHeader(name)) ? ` nonce="${nonce}"` : '';
    return `<script src="${folder}probe.js"${attribute} data-mount></script>`;
  };
  const { placement, port, panel, own } = ready;
  const [start, unfinished] = [RegExp(placement.preamble, 'is'), RegExp(placement.unfinished, 'is')];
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
      response.setHeader(
        name,
        widen({ policy: header(name), nonce, folder: host + folder, port, panels: [panel, own] }),
      );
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
      const [preamble = '', head] = start.exec(held) ?? [];
      const rest = held.slice(preamble.length);
      const isKnown = isLast || head || held.length > placement.maxHeld || !unfinished.test(rest);
      if (isKnown) held = undefined;
      const bytes = Buffer.from(isKnown ? preamble + script() + rest : '', 'latin1');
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
    [Symbol.for('oriel.addScript')]: (html: string) => html.replace(start, (preamble) => preamble + script()),
  });
  real.write = passing(write, false);
  real.end = passing(end, true);
}

/** It takes a process of a few milliseconds, which only a page with a policy pays for. */
function widen(page: { policy: string; [fact: string]: unknown }): string {
  try {
    const input = JSON.stringify(page);
    return execFileSync(binaryPath(), ['library', 'policy'], { input, encoding: 'utf8', windowsHide: true });
  } catch (error) {
    console.error(`oriel: this page's Content-Security-Policy may block the overlay: ${error}`);
    return page.policy;
  }
}
