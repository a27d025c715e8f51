// The host's side of the double iframe. It relays, and decides nothing.

import {
  asJson,
  LAID_OUT,
  methodOf,
  type Order,
  PROXY_READY,
  RESOURCE_READY,
  SANDBOX_FLAGS,
} from './protocol.ts';

/** The inner frame gets those of them that its resource asks for. */
const PERMISSIONS = 'camera; microphone; geolocation; clipboard-write';

export interface Listener {
  onReady(): void;
  onMessage(message: unknown): void;
}

export class SandboxFrame {
  readonly element = document.createElement('iframe');
  readonly #origin: string;
  readonly #removal = new AbortController();

  constructor(parent: Element, url: string, listener: Listener) {
    this.#origin = new URL(url).origin;
    const receive = ({ source, origin, data }: MessageEvent): void => {
      if (source !== this.element.contentWindow || origin !== this.#origin) return;
      if (methodOf(data) === PROXY_READY) listener.onReady();
      else listener.onMessage(asJson(data));
    };
    addEventListener('message', receive, { signal: this.#removal.signal });
    this.element.setAttribute('sandbox', SANDBOX_FLAGS);
    Object.assign(this.element, { title: 'MCP App', allow: PERMISSIONS, src: url });
    Object.assign(this.element.style, { display: 'block', border: '0' });
    parent.append(this.element);
  }

  obey(order: Order): void {
    if (order.type === 'layout') {
      const { width, height, theme } = order;
      Object.assign(this.element.style, { width: `${width}px`, height: `${height}px`, colorScheme: theme });
    }
    const method = order.type === 'load' ? RESOURCE_READY : LAID_OUT;
    const message = order.type === 'post' ? order.message : { jsonrpc: '2.0', method, params: order };
    this.element.contentWindow?.postMessage(message, this.#origin);
  }

  remove(): void {
    this.#removal.abort();
    this.element.remove();
  }
}
