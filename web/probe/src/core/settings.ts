// What the probe must know before the app boots.

import { hasDom } from './dom.ts';
import { question } from './questions.ts';
import { type Private, quietly } from './safe.ts';

declare const ORIEL_SETTINGS: Private;

/** For a probe that an app imports, which is told the settings only once it has connected. */
const UNTOLD = {
  limits: { navigations: 50, formTimeline: 200, httpCalls: 200, changeLog: 200, cdCycles: 200, cdSlowMs: 16 },
};
const STORED_KEY = '__orielKept';

/** The same in every page. Oriel replaces its members at any time, so read them when they are needed. */
export const settings: {
  limits: Record<
    'navigations' | 'formTimeline' | 'httpCalls' | 'changeLog' | 'cdCycles' | 'cdSlowMs',
    number
  >;
  [key: string]: Private;
} = typeof ORIEL_SETTINGS === 'undefined' ? UNTOLD : ORIEL_SETTINGS;

question('settings', (changed) => void Object.assign(settings, changed));

/**
 * This tab's own JSON state, such as a recording's switch, which outlasts a reload. It is stored only between two
 * documents, so that neither the app nor a duplicate of the tab finds it.
 */
export const kept: Record<string, Private> =
  (hasDom && quietly(() => JSON.parse(sessionStorage.getItem(STORED_KEY) ?? '{}'))) || {};

quietly(() => {
  if (!hasDom) return;
  const unstore = () => quietly(() => sessionStorage.removeItem(STORED_KEY));
  unstore();
  addEventListener('pageshow', unstore);
  addEventListener('pagehide', () => quietly(() => sessionStorage.setItem(STORED_KEY, JSON.stringify(kept))));
});
