// An app's own server, started by `oriel serve --app URL -- COMMAND`.

import { cpSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { NG_ENV } from './live.mjs';
import { startServe } from './serve.mjs';
import { until } from './until.mjs';

export async function freePort() {
  const server = createServer();
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A copy of an example app that a test may edit. */
export function copyOf(box, project) {
  const root = box.path('app');
  cpSync(project, root, { recursive: true, filter: (path) => !/\/(node_modules|dist)$/.test(path) });
  symlinkSync(join(project, 'node_modules'), join(root, 'node_modules'));
  return root;
}

/**
 * Runs `commandFor(port)` in `root`, and waits until it takes requests. The server has the app's own `direct` origin,
 * the fronted one as `app`, and `load(path)`, which asks for a page as a browser would.
 */
export async function serveApp(box, root, commandFor) {
  const port = await freePort();
  const direct = `http://127.0.0.1:${port}`;
  const flags = ['--port', '0', '--app', direct, '--app-port', '0', '--', ...commandFor(String(port))];
  const server = await startServe(box, flags, { cwd: root, env: { ...NG_ENV, PORT: String(port) } });
  const [, app] = await server.process.waitFor(/app +(http:\/\/[^/\s]+)/);
  const answers = () => fetch(`${direct}/@vite/client`).catch(() => undefined);
  await until(() => `the app's server: ${server.process.stderr}`, answers, {
    timeoutMs: 150_000,
    everyMs: 100,
  });
  const load = async (path) => {
    const response = await fetch(direct + path, { headers: { accept: 'text/html' }, redirect: 'manual' });
    return { status: response.status, html: await response.text() };
  };
  return { ...server, direct, app, load };
}

export const pick = (object, ...keys) => keys.map((key) => object[key]);
