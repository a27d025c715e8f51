// What the server handed to this page, and what hydration made of it.

import { isDevelopment } from '../core/boot.ts';
import { question } from '../core/questions.ts';
import { nativeFetch, own, type Private, quietly } from '../core/safe.ts';
import { briefOf, components, whyNoApp } from '../core/views.ts';
import { dehydratedBlocks } from './blocks.ts';
import { hydrationOf } from './components.ts';

const MAX_NAMED = 30;
const STATE_SCRIPT = 'script[id$="-state"][type="application/json"]';
const STATE_MARKUP = /<script\b(?=[^>]*\bid="[^"]*-state")(?=[^>]*application\/json)[^>]*>(.*?)<\/script>/gs;

let refetched: { scripts: string[]; request: string | undefined; at: string } | undefined;

/** The id that Oriel's hook gave to the request for this document. */
function serverRequest(): string | undefined {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[];
  return navigation?.serverTiming?.findLast(({ name }) => name === 'oriel')?.description;
}

const stateScripts = (): string[] => [...document.querySelectorAll(STATE_SCRIPT)].map((it) => it.textContent);

const named = <T>(all: T[], brief: (item: T) => unknown) => ({
  count: all.length,
  named: all.slice(0, MAX_NAMED).map(brief),
});

function hosts() {
  const all = quietly(components) ?? [];
  // What is inside a skipped host has no mark of its own.
  const statusOf = (element: Element) =>
    hydrationOf(element) ?? (element.closest?.('[ngskiphydration]') ? 'skipped' : 'client');
  const having = (status: string) =>
    named(
      all.filter((it) => statusOf(it.element) === status),
      briefOf,
    );
  // A mismatch ends the making of its component, so only the DOM still has the host.
  const mismatched = [...document.querySelectorAll('*')].filter((it) => hydrationOf(it) === 'mismatched');
  return {
    hydrated: having('hydrated'),
    skipped: having('skipped'),
    mismatched: named(mismatched, ({ localName }) => ({ tag: localName })),
    client: having('client'),
  };
}

question('serverRequest', () => serverRequest());

question('hydration', () => {
  const context = document.querySelector('[ng-server-context]')?.getAttribute('ng-server-context');
  const canTell = context && isDevelopment();
  return {
    request: serverRequest(),
    context,
    hasMarkers: stateScripts().some((it) => it.includes('"__nghData__"')),
    isDevelopment: isDevelopment(),
    whyNoApp: whyNoApp(),
    hosts: canTell ? hosts() : undefined,
    nodes: canTell ? own((globalThis as Private).ngDevMode, 'hydratedNodes') : undefined,
    dehydratedBlocks: context && quietly(() => named(dehydratedBlocks(), (it) => it)),
  };
});

function transferState() {
  const encoder = new TextEncoder();
  const entries = (refetched?.scripts ?? stateScripts())
    .flatMap((text) => Object.entries(quietly(() => JSON.parse(text)) ?? {}))
    .map(([key, value]) => ({ key, bytes: encoder.encode(JSON.stringify(value)).length, value }));
  const isFromServer = Boolean(refetched ?? document.querySelector('[ng-server-context]'));
  return {
    request: refetched ? refetched.request : serverRequest(),
    refetchedAt: refetched?.at,
    isFromServer,
    entries,
  };
}

question('transferState', transferState);

question('refetchTransferState', async () => {
  const response = await nativeFetch(location.href, { headers: { accept: 'text/html' }, cache: 'no-store' });
  const html = await response.text();
  if (!response.ok) throw new Error(`$serverAnswered\t${response.status}`);
  if (!html.includes(' ng-server-context=')) throw new Error('$notRendered');
  refetched = {
    scripts: [...html.matchAll(STATE_MARKUP)].map(([, json = '']) => json),
    request: /\boriel;desc=(\w+)/.exec(response.headers.get('server-timing') ?? '')?.[1],
    at: new Date().toISOString(),
  };
  return transferState();
});
