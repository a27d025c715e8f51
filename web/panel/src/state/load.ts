// Values that come from the server.

import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { ask, messageOf, Refusal } from './api.ts';
import { pulse, RETRY_MS } from './connection.ts';
import { changeOf, sleep } from './waiting.ts';

export interface Loaded<T> {
  value?: T;
  error?: string;
}

interface Source<T> {
  load: (signal: AbortSignal) => Promise<T>;
  /** Whether the value can no longer change. */
  isFinal?: (value: T) => boolean;
}

const MIN_REST_MS = 300;
/** A costly answer is asked for less often, so that keeping it fresh takes a small share of a core. */
const REST_PER_WORK = 12;
/** On a busy machine every answer is slow, and counts should still move. */
const MAX_REST_MS = 3000;

/** Loads, and loads again as the store changes, until `signal` aborts. */
export async function keepLoaded<T>(
  { load, isFinal }: Source<T>,
  show: (loaded: Loaded<T>) => void,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const [began, news] = [performance.now(), changeOf([pulse])];
    try {
      const value = await load(signal);
      if (signal.aborted) return;
      show({ value });
      if (isFinal?.(value)) return;
    } catch (error) {
      if (!(error instanceof Refusal)) {
        await sleep(RETRY_MS);
        continue;
      }
      if (!signal.aborted) show({ error: messageOf(error) });
    }
    const work = performance.now() - began;
    await Promise.all([
      news,
      sleep(Math.max(MIN_REST_MS, work, Math.min(MAX_REST_MS, REST_PER_WORK * work))),
    ]);
  }
}

/** Starts over when `key` changes; until the new value comes, the old one is given as `stale`. */
export function useLoaded<T>(key: string | undefined, source: Source<T>): Loaded<T> & { stale?: T } {
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  useLayoutEffect(() => {
    if (key === undefined) return;
    const control = new AbortController();
    void keepLoaded(source, (loaded) => setState({ ...loaded, key }), control.signal);
    return () => control.abort();
  }, [key]);
  return state.key === key ? state : { stale: state.value };
}

/** The answer of a route, kept fresh. With no body, nothing is asked. */
export function useAnswer<T>(route: string, body: object | undefined): Loaded<T> & { stale?: T } {
  return useLoaded(body && JSON.stringify(body), { load: (signal) => ask<T>(route, body, signal) });
}

export function useWindowEvent<Name extends keyof WindowEventMap>(
  name: Name,
  listener: (event: WindowEventMap[Name]) => void,
): void {
  useEffect(() => {
    addEventListener(name, listener);
    return () => removeEventListener(name, listener);
  });
}
