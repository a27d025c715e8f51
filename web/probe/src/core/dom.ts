// What differs in an app with no DOM, such as NativeScript's or Angular Native's.

import { quietly } from './safe.ts';

/** Such runtimes may define a stub `document`, or `window` as their global. */
export const hasDom = Boolean(quietly(() => HTMLInputElement && document instanceof Document));

/** What loaded the probe, in a person's tab. */
export const probeElement = hasDom ? (document.currentScript as HTMLScriptElement | null) : null;

/** What an app that imports the probe says of itself. */
export const device: { platform?: string; name?: string } = {};

export const isElement = (value: unknown): value is Element => hasDom && value instanceof Element;

/** The element whose shadow root the node is in. */
export const hostOf = (node: Node): Element | undefined => (node.getRootNode() as ShadowRoot).host;

export const noDom = (): Error => new Error(`$noDom\t${device.platform}`);

export function requireDom(): void {
  if (!hasDom) throw noDom();
}

/** Listens on the global object, if the runtime has events there. */
export const listen: typeof addEventListener = (...args: Parameters<typeof addEventListener>) =>
  void quietly(() => addEventListener(...args));
