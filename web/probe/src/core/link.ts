// A tab's line to `oriel serve`. Questions come in and answers go out; the page can ask nothing.

import { ask } from './loader.ts';
import { later, nativeFetch } from './safe.ts';
import { kept } from './settings.ts';

const RETRY_MS = 2000;
const OPEN = 1;
const NativeSocket = globalThis.WebSocket;

/** Connects, and does so again after each loss. Returns what ends that. */
export function keepLine(dial: () => Promise<WebSocket>, onOpen?: (socket: WebSocket) => void): () => void {
  let socket: WebSocket | undefined;
  let isEnded = false;
  const retry = () => void later(() => isEnded || open().catch(retry), RETRY_MS);
  const open = async () => {
    const opened = await dial();
    socket = opened;
    opened.onopen = () => (isEnded ? opened.close() : onOpen?.(opened));
    opened.onclose = retry;
    opened.onmessage = async ({ data }) => {
      const [number, name, args] = JSON.parse(data);
      const answer = await ask(name, args);
      if (opened.readyState === OPEN) opened.send(`${number} ${answer}`);
    };
  };
  open().catch(retry);
  return () => {
    isEnded = true;
    socket?.close();
  };
}

/** `script` is the element that loaded the probe. */
export function connect(script: HTMLScriptElement): void {
  // The key lets a reloaded tab keep its id.
  kept.key ??= crypto.getRandomValues(new Uint32Array(4)).join('-');
  // A mount's socket is on a port of its own, which changes when the app's server restarts.
  const address = async (): Promise<string> =>
    script.hasAttribute('data-mount')
      ? (await (await nativeFetch(new URL('addresses', script.src))).json()).socket
      : `ws://${location.host}/__oriel/socket`;
  let socket: WebSocket | undefined;
  const report = () => {
    if (socket?.readyState === OPEN) socket.send(document.hidden ? 'hidden' : 'shown');
  };
  const open = () =>
    keepLine(
      async () => new NativeSocket(`${await address()}?${kept.key}`),
      (opened) => {
        socket = opened;
        report();
      },
    );
  let close = open();
  document.addEventListener('visibilitychange', report);
  addEventListener('focus', report);
  addEventListener('pageshow', ({ persisted }) => {
    if (persisted) close = open();
  });
  addEventListener('pagehide', () => close());
}
