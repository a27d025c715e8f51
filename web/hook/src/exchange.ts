// One request to the server, and the context by which all that it causes finds it.

import { AsyncLocalStorage } from 'node:async_hooks';
import type { Override } from './link.ts';

/** A request that the server made. */
export interface Call {
  method: string;
  url: string;
  via: 'HttpClient' | 'fetch' | 'serverFn' | 'nitro';
  /** Epoch milliseconds. */
  began: number;
  ms?: number;
  /** 0 for a network error. */
  status?: number;
  cancelled?: boolean;
  rules?: string[];
  isReplaced?: boolean;
  /** Where its answer went in TransferState. */
  stateKey?: string;
  /** What the transfer cache goes by. */
  traits?: Record<string, unknown>;
}

/** What is reported of a request, beside its response. */
export interface Facts {
  calls: Call[];
  droppedCalls: number;
  navigations: object[];
  /** The ids of the overrides that took effect. */
  overrides: string[];
  /** From the start of the platform to the finished HTML. */
  renderMs?: number;
  /** The root's `ng-server-context`. */
  context?: string;
  stateBytes?: number;
  /** The transfer cache's switches, if the app has the cache. */
  cacheOptions?: Record<string, boolean>;
}

export interface Exchange {
  id: string;
  url: URL;
  facts: Facts;
  /** Those whose pattern it matches. */
  overrides: Override[];
  /** The messages that have been reported for it. */
  errors: string[];
  hasPrintedError?: boolean;
  /** The HTML that Angular was given to render into, and when. */
  shell?: { html: string; at: number };
}

export const scope = new AsyncLocalStorage<{ exchange: Exchange; call?: Call }>();

export const now = (): number => performance.timeOrigin + performance.now();
export const since = (time: number): number => Math.round((now() - time) * 10) / 10;

export const serverContextIn = (html: string): string | undefined =>
  /\sng-server-context="([\w-]*)"/.exec(html)?.[1];
