// What HTTP rules do to a request. It needs no DOM, and so serves a Node process too.

import { matchesGlob } from './glob.ts';

/** As `set_http_rule` saves it. A rule with a `body` has a `status`. */
export interface HttpRule {
  id: string;
  pattern: string;
  method?: string;
  target: 'client' | 'server' | 'both';
  status?: number;
  delayMs?: number;
  body?: unknown;
  /** In per cent. */
  chance?: number;
  enabled: boolean;
}

export interface Effect {
  /** The ids of the rules that make it. */
  rules: string[];
  delayMs: number;
  /** In place of the server's. Status 0 is a network error. */
  reply?: { status: number; text: string; type: string };
}

const NO_BODY = [204, 205, 304];
// Taken before zone.js replaces them: its timers cause change detection.
const [startTimer, stopTimer, NativePromise] = [setTimeout, clearTimeout, Promise];

function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** A pattern is a part of the URL, encoded or not. `*` is any text, and a first `^` is the start of the path. */
export function matchesPattern(url: URL, pattern: string): boolean {
  const text = pattern.startsWith('^') ? `\0${url.pathname}${url.search}` : url.href;
  const glob = pattern.replace(/^\^/, '\0');
  return matchesGlob(text, glob) || matchesGlob(attempt(() => decodeURIComponent(text)) ?? text, glob);
}

/** The first rule with a status answers. Unless that has a delay, the first rule with only a delay adds its own. */
export function effectOf(
  rules: HttpRule[],
  side: 'client' | 'server',
  method: string,
  url: URL,
): Effect | undefined {
  const matching = rules.filter(
    (rule) =>
      rule.enabled &&
      url.protocol.startsWith('http') &&
      [side, 'both'].includes(rule.target) &&
      (rule.method ?? method) === method &&
      matchesPattern(url, rule.pattern) &&
      Math.random() * 100 < (rule.chance ?? 100),
  );
  const answering = matching.find((rule) => rule.status !== undefined);
  const slowing = answering?.delayMs ? answering : matching.find((rule) => rule.status === undefined);
  const ids = [...new Set([answering, slowing])].flatMap((rule) => rule?.id ?? []);
  if (!ids.length) return undefined;
  return { rules: ids, delayMs: slowing?.delayMs ?? 0, reply: answering && replyOf(answering) };
}

function replyOf({ status = 200, body = '' }: HttpRule): Effect['reply'] {
  const text = NO_BODY.includes(status) ? '' : typeof body === 'string' ? body : JSON.stringify(body);
  const isJson = attempt(() => JSON.parse(text)) !== undefined;
  return { status, text, type: isJson ? 'application/json' : 'text/plain' };
}

/** What `fetch` gives under the effect. `send` makes the real request. */
export async function fetchUnder(
  { delayMs, reply }: Effect,
  url: URL,
  signal: AbortSignal | null | undefined,
  send: () => Promise<Response>,
): Promise<Response> {
  signal?.throwIfAborted();
  await new NativePromise<void>((resume) => {
    const finish = () => {
      stopTimer(timer);
      signal?.removeEventListener('abort', finish);
      resume();
    };
    const timer = startTimer(finish, delayMs);
    signal?.addEventListener('abort', finish);
  });
  signal?.throwIfAborted();
  if (!reply) return send();
  if (!reply.status) throw new TypeError('Failed to fetch');
  const init = { status: reply.status, headers: { 'content-type': reply.type } };
  return Object.defineProperty(new Response(reply.text || null, init), 'url', { value: url.href });
}
