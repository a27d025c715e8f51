// A tab's line to `oriel serve`. Questions come in and answers go out; the page can ask nothing.

import { ask } from './questions.ts';
import { later, quietly } from './safe.ts';
import { kept } from './settings.ts';

const RETRY_MS = 2000;
const NativeSocket = WebSocket;

export function connect(): void {
  // The key lets a reloaded tab keep its id.
  kept.key ??= crypto.getRandomValues(new Uint32Array(4)).join('-');
  let socket: WebSocket | undefined;
  const report = () => {
    if (socket?.readyState === NativeSocket.OPEN) socket.send(document.hidden ? 'hidden' : 'shown');
  };
  const open = () => {
    const opened = new NativeSocket(`ws://${location.host}/__oriel/socket?${kept.key}`);
    socket = opened;
    opened.onopen = report;
    opened.onclose = () => later(() => socket === opened && quietly(open), RETRY_MS);
    opened.onmessage = async ({ data }) => {
      const [number, name, args] = JSON.parse(data);
      opened.send(`${number} ${await ask(name, args)}`);
    };
  };
  quietly(open);
  document.addEventListener('visibilitychange', report);
  addEventListener('focus', report);
  addEventListener('pageshow', ({ persisted }) => persisted && quietly(open));
  addEventListener('pagehide', () => {
    socket?.close();
    socket = undefined;
  });
}
