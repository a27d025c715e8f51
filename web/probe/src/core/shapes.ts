// How Angular's objects are recognised, in a page and in a server process alike.

import { has, own, type Private } from './safe.ts';

/** An injector stores itself in its own `records` map while it is constructed. */
export function injectorStoredIn(map: unknown, record: unknown): Private {
  try {
    const injector = has(record, 'factory', 'multi') && own(record, 'value');
    return own(injector, 'records') === map ? injector : undefined;
  } catch {
    // Such as a revoked proxy. This runs for every `Map.set`, so it makes no closure for `quietly`.
    return undefined;
  }
}

/** The token tells `ErrorHandler` from an app's service with such a method: it alone is not an injectable. */
export const isErrorHandlerToken = (token: Private): boolean =>
  Boolean(own(own(token, 'prototype'), 'handleError')) && !('\u0275fac' in token);
