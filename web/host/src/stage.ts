// The host page in Oriel's own browser. Its fragment is the sandbox proxy's URL.

import { SandboxFrame } from './frame.ts';
import type { Order } from './protocol.ts';
import type { Report } from './view/inspector.ts';

declare const orielReport: (json: string) => void;

const report = (what: Report): void => orielReport(JSON.stringify(what));

const frame = new SandboxFrame(document.body, location.hash.slice(1), {
  onReady: () => report({ type: 'ready' }),
  onMessage: (message) => report({ type: 'message', message }),
});

function obey(order: Order): void {
  if (order.type === 'layout') document.documentElement.style.colorScheme = order.theme;
  frame.obey(order);
}

document.body.style.margin = '0';
Object.assign(globalThis, { orielStage: { obey } });
