// What the probe must know before the app boots.

import { hasDom } from './dom.ts';
import { type Private, quietly } from './safe.ts';

export type Limit = 'navigations' | 'formTimeline' | 'httpCalls' | 'changeLog' | 'cdCycles' | 'cdSlowMs';

declare const ORIEL_SETTINGS: Private;
/** For a probe that an app imports, which is told the settings only once it has connected. */
declare const ORIEL_DEFAULT_LIMITS: Record<Limit, number>;
/** Oriel's browser remembers it for the page. */
declare const ORIEL_KEPT: Private;

const STORED_KEY = '__orielKept';

/** The same in every page. Oriel replaces its members at any time, so read them when they are needed. */
export const settings: { limits: Record<Limit, number>; [key: string]: Private } =
  typeof ORIEL_SETTINGS === 'undefined' ? { limits: ORIEL_DEFAULT_LIMITS } : ORIEL_SETTINGS;

/** This page's own JSON state, such as a recording's switch, which outlasts a reload. */
export const kept: Record<string, Private> =
  typeof ORIEL_KEPT === 'undefined' ? (hasDom && quietly(keptByTab)) || {} : ORIEL_KEPT;

/** It is stored only between two documents, so that neither the app nor a duplicate of the tab finds it. */
function keptByTab(): object {
  const unstore = () => quietly(() => sessionStorage.removeItem(STORED_KEY));
  addEventListener('pageshow', unstore);
  addEventListener('pagehide', () => quietly(() => sessionStorage.setItem(STORED_KEY, JSON.stringify(kept))));
  const stored = sessionStorage.getItem(STORED_KEY);
  unstore();
  return JSON.parse(stored ?? '{}');
}
