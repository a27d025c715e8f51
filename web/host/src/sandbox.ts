// The sandbox proxy: it holds the view in an inner frame, under the resource's CSP, and relays its messages.

import type { View } from '../../locator/src/dom/tree.ts';
import {
  LAID_OUT,
  type Layout,
  methodOf,
  PROXY_READY,
  RESOURCE_READY,
  type Resource,
  SANDBOX_FLAGS,
  SANDBOX_PREFIX,
} from './protocol.ts';
import { type Clock, Inspector, type Report, reportViolations } from './view/inspector.ts';

/** A frame of no height is not drawn. */
const UNDRAWN_FRAME_MS = 250;

/** There in Oriel's own browser, and not in a person's. */
const { orielReport } = globalThis as { orielReport?: (json: string) => void };
const report = (what: Report): void => orielReport?.(JSON.stringify(what));

const turns: (() => void)[] = [];
const clock: Clock = {
  frame: () =>
    new Promise((resolve) => {
      requestAnimationFrame(() => resolve());
      setTimeout(resolve, UNDRAWN_FRAME_MS);
    }),
  turn: () =>
    new Promise((resolve) => {
      turns.push(resolve);
      postMessage(null);
    }),
};

const frame = document.createElement('iframe');
let inspector: Inspector | undefined;
let hostOrigin = '*';

function load({ html, policy, allow }: Resource): void {
  // A policy cannot be lifted once it is set, and the inner frame inherits it.
  if (policy) {
    const meta = { httpEquiv: 'Content-Security-Policy', content: policy };
    document.head.append(Object.assign(document.createElement('meta'), meta));
  }
  frame.setAttribute('sandbox', SANDBOX_FLAGS);
  frame.allow = allow;
  frame.style.cssText = 'position: fixed; inset: 0; width: 100%; height: 100%; border: 0';
  document.body.append(frame);
  const view = frame.contentWindow as View;
  // Opening erases listeners, so the inspector comes after it.
  view.document.open();
  if (orielReport) {
    inspector = new Inspector(view, html, clock, report);
    Object.assign(globalThis, { orielInspector: inspector });
    // The view's own navigation is refused here, not in the view.
    reportViolations(window, report);
    report({ type: 'ready' });
  }
  view.document.write(html);
  view.document.close();
}

function fromHost({ data, origin }: MessageEvent): void {
  const method = methodOf(data);
  if (method === RESOURCE_READY && !frame.isConnected) {
    hostOrigin = origin;
    load(data.params);
  } else if (method === LAID_OUT) {
    // A frame whose scheme differs from its parent's is given an opaque backdrop.
    document.documentElement.style.colorScheme = (data.params as Layout).theme;
  } else {
    frame.contentWindow?.postMessage(data, '*');
  }
  inspector?.count('delivered');
}

addEventListener('message', (event) => {
  if (event.source === window) turns.shift()?.();
  else if (event.source === parent) fromHost(event);
  else if (event.source === frame.contentWindow && !methodOf(event.data).startsWith(SANDBOX_PREFIX)) {
    inspector?.count('sent');
    parent.postMessage(event.data, hostOrigin);
  }
});
parent.postMessage({ jsonrpc: '2.0', method: PROXY_READY, params: {} }, '*');
