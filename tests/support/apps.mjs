// Panels, and a server that renders them.

import assert from 'node:assert/strict';
import { cpSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { connect } from './clients.mjs';
import { NODE, ORIEL, packageMain, ROOT } from './paths.mjs';

export const EXAMPLES = join(ROOT, 'examples/panels');
export const VITE = [NODE, join(ROOT, 'node_modules/vite/bin/vite.js')];
export const BROWSER = process.env.ORIEL_BROWSER ?? '/usr/bin/chromium';

export const published = (name) => `@modelcontextprotocol/server-${name}`;
export const panelOf = (name) => join(ROOT, 'node_modules', name, 'dist/mcp-app.html');
export const serverOf = (name) => [NODE, packageMain(name), '--stdio'];
export const commandFlags = ([program, ...args]) => [
  '--command',
  program,
  ...args.flatMap((arg) => ['--arg', arg]),
];

export const kinds = (answer) => answer.findings.map(({ kind }) => kind);
export const step = (type, selector, value, more) => ({ action: { type, selector, value }, ...more });
export const sizeOf = (png) => [16, 20].map((at) => Buffer.from(png, 'base64').readUInt32BE(at));
export const profilesIn = (folder) => readdirSync(folder).filter((name) => name.startsWith('oriel-browser-'));

/** A panel with a correct handshake. `script` has `send`, `ask` and `show`, and may define `start()`. */
export const panel = (body, script = '') => `<!doctype html>${body}<p id="out">ready</p><script>
  const send = (message) => parent.postMessage({ jsonrpc: '2.0', ...message }, '*');
  const waiting = [];
  const ask = (method, params) => new Promise((resolve) => send({ id: waiting.push(resolve) - 1, method, params }));
  const show = (text) => (out.textContent = text);
  addEventListener('message', ({ data }) => data.method || waiting[data.id](data));
  var start;
  const greeting = ask('ui/initialize', { appInfo: { name: 't', version: '1' }, appCapabilities: {}, protocolVersion: '2026-01-26' });
  greeting.then(() => {
    send({ method: 'ui/notifications/initialized' });
    send({ method: 'ui/notifications/size-changed', params: { height: document.documentElement.offsetHeight } });
    start?.();
  });
  ${script}
</script>`;

/** Starts `oriel mcp`. `render(args)` gives the answer with its `images`; `refusal(args)` gives an error's text. */
export async function renderer(box, flags = []) {
  Object.assign(box.env, { ORIEL_BROWSER: box.env.ORIEL_BROWSER ?? BROWSER, TMPDIR: box.dir });
  const client = await connect(box, 'v1', [ORIEL, 'mcp', ...flags]);
  const call = (args) => client.callTool(args.steps ? 'interact' : 'render_panel', args);
  return {
    client,
    pid: client.sdk.transport.pid,
    async render(args) {
      const {
        isError,
        content: [{ text }, ...images],
      } = await call(args);
      assert.ok(!isError, text);
      return { ...JSON.parse(text), images: images.map(({ data }) => data) };
    },
    async refusal(args) {
      const { isError, content } = await call(args);
      assert.ok(isError, content[0].text);
      return content[0].text;
    },
  };
}

/** With `csp: "off"` a browser may reach anything. This one still resolves no name. */
export function confinedBrowser(box) {
  const rules = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  writeFileSync(box.path('confined'), `#!/bin/sh\nexec "${BROWSER}" "$@" "${rules}"\n`, { mode: 0o755 });
  return box.path('confined');
}

/** Vite builds a project once at a time, so each test has its own copy. */
export function copyTasks(box) {
  cpSync(join(EXAMPLES, 'tasks'), box.path('source'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), box.path('source/node_modules'));
  return box.path('source');
}

export async function buildTasks(box) {
  const { code, stderr } = await box.run([...VITE, 'build', copyTasks(box), '--outDir', box.path('tasks')]);
  assert.equal(code, 0, stderr);
  const panelPath = box.path('tasks/index.html');
  return { panelPath, server: [NODE, join(EXAMPLES, 'tasks/server.ts'), panelPath] };
}

/** A server on loopback. Returns its `origin`, and the `requests` and `connections` that it has had. */
export async function serve(box, handle) {
  const seen = { requests: [], connections: 0 };
  const server = createServer((request, response) => {
    seen.requests.push(request);
    handle(request, response);
  });
  server.on('connection', () => seen.connections++);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  box.defer(() => server.close().closeAllConnections());
  return Object.assign(seen, { origin: `http://127.0.0.1:${server.address().port}` });
}
