// `oriel serve`, as programs reach it.

import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { ORIEL } from './paths.mjs';
import { until } from './until.mjs';

/** Starts a server on a free port. It has `url`, `origin`, `token`, `auth` (headers) and `process`. */
export async function startServe(box, flags = [], options = {}) {
  const port = flags.includes('--port') ? [] : ['--port', '0'];
  const process = box.spawn([ORIEL, 'serve', '--no-open', ...port, ...flags], options);
  const [, url] = await process.waitFor(/(http:\/\/\S+\/)__mcp\n/);
  const { ORIEL_MCP_TOKEN, ORIEL_MCP_TOKEN_FILE = join(box.orielHome, 'token') } = options.env ?? {};
  const token = flags.includes('--no-auth')
    ? undefined
    : (ORIEL_MCP_TOKEN ?? readFileSync(ORIEL_MCP_TOKEN_FILE, 'utf8').trim());
  const auth = token ? { authorization: `Bearer ${token}` } : { origin: new URL(url).origin };
  const server = { url, origin: new URL(url).origin, token, auth, process };
  server.get = (path) => send(url + path, { headers: auth });
  server.post = (path, body) => send(url + path, { method: 'POST', headers: auth, body });
  return server;
}

/** Unlike `fetch`, this can set `Host` and sends no header of its own. An upgrade gives status 101. */
export function send(url, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const sent = request(url, { agent: false, ...options }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const isJson = response.headers['content-type']?.includes('application/json');
      resolve({
        status: response.statusCode,
        headers: response.headers,
        text,
        json: isJson && JSON.parse(text),
      });
    });
    sent.on('upgrade', (response, socket) => {
      socket.destroy();
      resolve({ status: response.statusCode });
    });
    sent.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
  });
}

export const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': Buffer.alloc(16).toString('base64'),
};

/** Subscribes to events, and waits for the snapshot. `until(type, more)` waits for a matching event. */
export async function subscribe(box, server, query = '') {
  const socket = new WebSocket(`${server.url.replace('http', 'ws')}events${query}`, { headers: server.auth });
  box.defer(() => socket.close());
  const events = [];
  socket.onmessage = ({ data }) => events.push(JSON.parse(data));
  const waitFor = (type, matches = () => true) =>
    until(
      () => `${type} among ${events.map((event) => event.type)}`,
      () => events.find((event) => event.type === type && matches(event)),
      { everyMs: 5 },
    );
  return { socket, events, snapshot: await waitFor('snapshot'), until: waitFor };
}
