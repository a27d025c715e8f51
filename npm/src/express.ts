// The Express mount. It is plain Node middleware, and needs nothing of Express.

import { isMainThread } from 'node:worker_threads';
import { type Middleware, type MountOptions, mountFor } from './mount.ts';

export type { MountOptions };

/** Angular's builder replaces it with `false` in a production build. */
declare const ngDevMode: unknown;

export interface ExpressOptions extends MountOptions {
  /** Default: on, unless `NODE_ENV` is `production` or this is a production build of Angular's. */
  enabled?: boolean | undefined;
}

export interface OrielMiddleware extends Middleware {
  /** Resolves once requests are recorded. If Oriel cannot start, it rejects, which unhandled ends the process. */
  ready: Promise<void>;
  /** Ends what the mount started. So does the end of this process. */
  close(): Promise<void>;
}

function isDevelopment(): boolean {
  const isOptimized = typeof ngDevMode !== 'undefined' && ngDevMode === false;
  // Angular's builder loads the server in a worker, to prerender.
  return process.env.NODE_ENV !== 'production' && !isOptimized && isMainThread;
}

/** Floats Oriel's panel over every page and answers MCP at `/__oriel/__mcp`. Give it to `app.use` first. */
export function oriel({ enabled = isDevelopment(), ...options }: ExpressOptions = {}): OrielMiddleware {
  const mount = enabled ? mountFor(options, process.cwd(), console.log) : undefined;
  const middleware: Middleware = (request, response, next) =>
    mount ? mount.middleware(request, response, next) : next();
  return Object.assign(middleware, {
    ready: mount?.ready ?? Promise.resolve(),
    close: mount?.use() ?? (async () => {}),
  });
}

export default oriel;
