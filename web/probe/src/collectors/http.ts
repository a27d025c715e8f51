// Answers about the page's requests.

import { hasDom } from '../core/dom.ts';
import { firstOf, track } from '../core/log.ts';
import { notePairs } from '../core/named.ts';
import { beforeQuestions, conditions, question, sections } from '../core/questions.ts';
import { wallClock } from '../core/safe.ts';
import { type Call, calls } from './http/calls.ts';

/** A request that stays open longer is a long poll, and the page does not wait for it. */
const LONG_POLL_MS = 10_000;

export { calls };

export const openRequests = (): number =>
  calls.entries.filter((call) => call.status === undefined && wallClock() - call.began < LONG_POLL_MS).length;

const rounded = (ms?: number) => ms && Math.round(ms);

/** Any other status tells of the failure by itself. */
const errorOf = ({ error, status, thrown }: Partial<Call>) =>
  error ?? (status && status < 400 ? thrown : undefined);

const row = ({ id, method, url, status, cancelled, ms, effect }: Call) => ({
  id,
  method,
  url,
  status: cancelled ? 'cancelled' : (status ?? 'pending'),
  ms: rounded(ms),
  rules: effect?.rules,
});

/** All calls, oldest first; or those with the `ids`, and then with their headers and bodies. */
question('httpCalls', ({ ids }: { ids?: number[] }) => ({
  origin: hasDom ? location.origin : '',
  dropped: calls.dropped,
  calls: calls.entries
    .filter(({ id }) => ids?.includes(id) ?? true)
    .sort((a, b) => a.id - b.id)
    .map(({ request, response, effect, ...call }) => ({
      ...call,
      error: errorOf(call),
      ...(ids && { request, response }),
      rules: effect?.rules,
      isReplaced: Boolean(effect?.reply),
    })),
}));

track('http', calls, (call) => ({
  id: call.id,
  what: `${call.method} ${call.url} ${row(call).status}`,
  time: firstOf(call).time,
  ms: rounded(call.ms),
  failed: Boolean(errorOf(call)) || (call.status ?? 0) >= 400,
}));

sections.set('http', (limit) => ({
  total: calls.entries.length + calls.dropped,
  newest: calls.entries.slice(-limit).reverse().map(row),
}));

conditions.set('http-call', ({ after }) => {
  // Oriel compares the URLs, once it has masked them.
  const ended = calls.entries.filter((call) => call.position > after && call.status !== undefined);
  return { holds: ended.length > 0, state: ended.map(row) };
});

// A secret that came or went with a call may be kept under any name.
const searched = new WeakSet<Call>();
beforeQuestions.push(() => {
  for (const call of calls.entries.filter((it) => !searched.has(it))) {
    for (const text of [call.url, call.request.body, call.response?.body]) notePairs(text);
    if (call.status !== undefined) searched.add(call);
  }
});
