// The example Angular app, and an agent that reaches it by either way in.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, globSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { connect, textOf } from './clients.mjs';
import { NODE, ORIEL, ROOT } from './paths.mjs';
import { sandbox } from './sandbox.mjs';
import { startServe } from './serve.mjs';
import { until } from './until.mjs';

export const SHOP = join(ROOT, 'examples/live-shop');
export const BROWSER =
  process.env.ORIEL_BROWSER ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
export const NG_ENV = { NG_CLI_ANALYTICS: 'false', NG_BUILD_MAX_WORKERS: '1' };
export const ng = (project, ...args) => [NODE, join(project, 'node_modules/@angular/cli/bin/ng.js'), ...args];
const TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.map': 'application/json',
};

/** The folder that the Angular CLI built from the project as it is now. Test files share one build. */
export async function built(configuration = 'development', project = SHOP) {
  const hash = createHash('sha256').update(configuration);
  for (const file of globSync(['src/**/*.*', '*.json'], { cwd: project }).sort()) {
    hash.update(file).update(readFileSync(join(project, file)));
  }
  const folder = join(ROOT, 'target/live', hash.digest('hex').slice(0, 16));
  const draft = `${folder}.draft`;
  const claim = () => {
    // A build that was killed leaves its claim behind.
    if (Date.now() - statSync(draft, { throwIfNoEntry: false })?.mtimeMs > 150_000)
      rmSync(draft, { recursive: true });
    return mkdirSync(draft, { recursive: true });
  };
  await until('the build of the app', () => existsSync(folder) || claim(), { timeoutMs: 170_000 });
  if (!existsSync(folder)) {
    const [node, ...args] = ng(project, 'build', '-c', configuration, '--output-path', join(draft, 'out'));
    try {
      execFileSync(node, args, {
        cwd: project,
        env: { ...process.env, ...NG_ENV },
        encoding: 'utf8',
        stdio: 'pipe',
      });
      renameSync(join(draft, 'out'), folder);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  return join(folder, 'browser');
}

/** Starts a server on loopback that closes with the sandbox, and returns its origin. */
export async function listen(box, handle) {
  const server = createServer(handle);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  box.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A request handler for a built app: its files, 404 under `/api/`, and its index for any other path. */
export const filesOf = (folder) => (request, response) => {
  const { pathname } = new URL(request.url, 'http://app');
  const file = join(folder, extname(pathname) ? pathname : 'index.html');
  if (pathname.startsWith('/api/') || !existsSync(file)) return response.writeHead(404).end();
  response.writeHead(200, { 'content-type': TYPES[extname(file)] ?? 'text/plain' }).end(readFileSync(file));
};

/**
 * A client of a stdio `oriel mcp`. `call(tool, args)` gives the answer, and `refusal(tool, args)` the text of a
 * call that must fail. `act(type, selector, value)` is `page_action`. `said` has all that it was told.
 */
export async function agentIn(box, { root = SHOP, flags = [], kind = 'v2-auto' } = {}) {
  box.env.ORIEL_BROWSER = BROWSER;
  const client = await connect(box, kind, [ORIEL, 'mcp', '--root', root, ...flags]);
  const said = [];
  const run = async (tool, args, isError) => {
    const result = await client.callTool(tool, args);
    said.push(textOf(result));
    assert.equal(Boolean(result.isError), isError, `${tool}: ${textOf(result)}`);
    return textOf(result);
  };
  const call = async (tool, args) => JSON.parse(await run(tool, args, false));
  const act = (type, selector, value) => call('page_action', { action: { type, selector, value } });
  return { client, said, call, act, refusal: (tool, args) => run(tool, args, true) };
}

/** A person's own browser, which can reach loopback alone. */
export async function personsBrowser(box, args = []) {
  const confined = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost';
  const browser = await chromium.launch({ executablePath: BROWSER, args: [confined, ...args], env: box.env });
  box.defer(() => browser.close());
  return browser;
}

/** Starts `oriel serve --app`, and returns the server with the fronted origin as `app`. */
export async function front(box, origin, root = SHOP) {
  const server = await startServe(box, ['--root', root, '--app', origin, '--app-port', '0']);
  return { ...server, app: (await server.process.waitFor(/app +(http:\/\/[^/\s]+)/))[1] };
}

/** Each takes an agent and the app's origin, and gives `open(path)`, which returns `{ page }` once it is stable. */
export const WAYS = {
  open_page: async (_box, agent, origin) => (path) => agent.call('open_page', { url: origin + path }),
  'serve --app': async (box, agent, origin, root) => {
    const [{ app }, browser] = await Promise.all([front(box, origin, root), personsBrowser(box)]);
    const ids = async () => (await agent.call('list_pages', { idsOnly: true })).pages.map(({ id }) => id);
    return async (path) => {
      const before = await ids();
      const tab = await browser.newPage();
      await tab.goto(app + path);
      const page = await until('the tab', async () => (await ids()).find((id) => !before.includes(id)));
      return { ...(await agent.call('page_action', { page, action: { type: 'wait', value: 0 } })), tab };
    };
  },
};

/** One test for each way in. `body` gets the agent's members, and `open`, `way`, `box` and `t`. */
export function bothWays(name, body, { configuration, project = SHOP } = {}) {
  for (const [way, connectTo] of Object.entries(WAYS)) {
    test(`${name} (${way})`, async (t) => {
      const box = sandbox(t);
      const origin = await listen(box, filesOf(await built(configuration, project)));
      const agent = await agentIn(box, { root: project });
      await body({ ...agent, open: await connectTo(box, agent, origin, project), way, box, t });
    });
  }
}

/** `file:line` of the first line of an app's file that holds the text. */
export function lineOf(file, text, project = SHOP) {
  const index = readFileSync(join(project, file), 'utf8')
    .split('\n')
    .findIndex((line) => line.includes(text));
  assert.notEqual(index, -1, `${file} has no ${text}`);
  return `${file}:${index + 1}`;
}
