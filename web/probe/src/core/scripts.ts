// Which of the page's scripts are the app's own.

import { hasDom } from './dom.ts';

const DEPENDENCY = /\/(@fs|@vite|node_modules|__oriel)\//;
const MAX_SCRIPTS = 2000;
/** Reading what has arrived can wait for a question, or until this much has. */
const MAX_UNREAD = 100;
const scripts = new Set<string>();
const unread: PerformanceObserverEntryList[] = [];

// The browser's own list stops at 250 entries, and the app may clear it.
if (hasDom)
  new PerformanceObserver((list) => unread.push(list) > MAX_UNREAD && ownScripts()).observe({
    type: 'resource',
    // In a person's tab, the app's scripts may arrive before the probe.
    buffered: true,
  });

export function ownScripts(): Set<string> {
  for (const { name } of unread.splice(0).flatMap((list) => list.getEntries())) {
    if (/\.[cm]?[jt]s(\?|$)/.test(name) && isOwn(name) && scripts.size < MAX_SCRIPTS) scripts.add(name);
  }
  return scripts;
}

export const isOwn = (url: string): boolean =>
  hasDom && url.startsWith(`${location.origin}/`) && !DEPENDENCY.test(url);
