// What passes between a host page and its sandbox proxy, and no further.

export const SANDBOX_PREFIX = 'ui/notifications/sandbox-';
export const PROXY_READY = `${SANDBOX_PREFIX}proxy-ready`;
export const RESOURCE_READY = `${SANDBOX_PREFIX}resource-ready`;
/** Oriel's own. */
export const LAID_OUT = `${SANDBOX_PREFIX}laid-out`;

export const SANDBOX_FLAGS = 'allow-scripts allow-same-origin allow-forms';

export interface Resource {
  html: string;
  /** The Content-Security-Policy, or null for none. */
  policy: string | null;
  /** The inner frame's `allow` attribute. */
  allow: string;
}

export interface Layout {
  width: number;
  height: number;
  theme: string;
}

/** What the Rust host asks of whatever frames the view. */
export type Order =
  ({ type: 'load' } & Resource) | ({ type: 'layout' } & Layout) | { type: 'post'; message: unknown };

export function methodOf(message: unknown): string {
  const method = (message as { method?: unknown } | null)?.method;
  return typeof method === 'string' ? method : '';
}

/** A view may post what JSON cannot hold, such as a cycle. */
export function asJson(message: unknown): unknown {
  try {
    return JSON.parse(JSON.stringify(message));
  } catch (error) {
    return `not JSON: ${error}`;
  }
}
