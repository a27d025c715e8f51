// A tab's line to `oriel serve`. Questions come in and answers go out; the page can ask nothing.

import { ask } from './questions.ts';
import { later, quietly } from './safe.ts';

const STORED_KEY = '__orielPage';
const RETRY_MS = 2000;
const NativeSocket = WebSocket;

export function connect(): void {
  // The key lets a reloaded tab keep its id. It is stored only between two documents, so that neither the app
  // nor a duplicate of the tab finds it.
  const key =
    quietly(() => sessionStorage.getItem(STORED_KEY)) ?? crypto.getRandomValues(new Uint32Array(4)).join('-');
  let socket: WebSocket | undefined;
  const report = () => {
    if (socket?.readyState === NativeSocket.OPEN) socket.send(document.hidden ? 'hidden' : 'shown');
  };
  const open = () => {
    quietly(() => sessionStorage.removeItem(STORED_KEY));
    const opened = new NativeSocket(`ws://${location.host}/__oriel/socket?${key}`);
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
    quietly(() => sessionStorage.setItem(STORED_KEY, key));
    socket?.close();
    socket = undefined;
  });
}
