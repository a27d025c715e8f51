// `oriel serve --app` in front of dev servers.

import assert from 'node:assert/strict';
import { cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import {
  agentIn,
  built,
  filesOf,
  front,
  lineOf,
  listen,
  NG_ENV,
  ng,
  personsBrowser,
  SHOP,
} from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { send, UPGRADE } from './support/serve.mjs';
import { until } from './support/until.mjs';

const DOCUMENT = { 'sec-fetch-dest': 'document' };
const pagesOf = async (agent) => (await agent.call('list_pages')).pages;

test('pages stay streamed, redirects stay in front, and other HTML is left alone', async (t) => {
  const box = sandbox(t);
  const finish = Promise.withResolvers();
  const origin = await listen(box, async ({ url }, response) => {
    if (url === '/old') return response.writeHead(302, { location: `${origin}/new?a=1` }).end();
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .write('<!doctype html><html><head><title>a</title>');
    if (url === '/slow') await finish.promise;
    response.end('</head>');
  });
  const { app } = await front(box, origin);
  const reader = (await fetch(`${app}/slow`, { headers: DOCUMENT })).body.getReader();
  assert.match(
    Buffer.from((await reader.read()).value).toString(),
    /<head><script src="\/__oriel\/probe.js"><\/script>/,
  );
  finish.resolve();
  // With that and no nonce, a browser keeps the probe's compiled code.
  const { etag } = (await send(`${app}/__oriel/probe.js`)).headers;
  const again = async (tag) =>
    (await send(`${app}/__oriel/probe.js`, { headers: { 'if-none-match': tag } })).status;
  assert.deepEqual([await again(etag), await again('"other"')], [304, 200]);
  assert.equal((await send(`${app}/old`)).headers.location, `${app}/new?a=1`);
  assert.doesNotMatch((await send(`${app}/part`, { headers: { 'sec-fetch-dest': 'empty' } })).text, /probe/);
});

test("the app's port admits only its own pages, and leads to no tool", async (t) => {
  const box = sandbox(t);
  const server = await front(box, await listen(box, (_, response) => response.writeHead(404).end()));
  const socket = async (headers) =>
    (await send(`${server.app}/__oriel/socket?key`, { headers: { ...UPGRADE, ...headers } })).status;
  assert.deepEqual(
    [await socket({ origin: server.app }), await socket({ origin: server.origin }), await socket({})],
    [101, 403, 403],
  );
  assert.equal((await send(server.app, { headers: { host: 'shop.invalid' } })).status, 403);
  assert.equal((await send(`${server.app}/api/tools`, { headers: server.auth })).status, 404);
  assert.equal((await send(`${server.url}api/tools`, { headers: { origin: server.app } })).status, 403);
  assert.match(await (await agentIn(box)).refusal('open_page', { url: server.url }), /Oriel's own/);
});

test('compressed pages with a strict CSP work, tabs are told apart, and closed ones go', async (t) => {
  const box = sandbox(t);
  const folder = await built();
  const index = readFileSync(join(folder, 'index.html'), 'utf8').replaceAll(
    '<script ',
    '<script nonce="abc" ',
  );
  const origin = await listen(box, (request, response) => {
    if (request.url.includes('.')) return filesOf(folder)(request, response);
    const policy = "default-src 'none'; script-src 'nonce-abc' 'strict-dynamic'; style-src 'unsafe-inline'";
    const headers = {
      'content-type': 'text/html',
      'content-encoding': 'gzip',
      'content-security-policy': policy,
    };
    response.writeHead(200, headers).end(gzipSync(index));
  });
  const [{ app }, agent, browser] = await Promise.all([
    front(box, origin),
    agentIn(box),
    personsBrowser(box),
  ]);
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  for (const [tab, path, tag] of [
    [first, '/', 'shop-catalog'],
    [second, '/lab', 'shop-lab'],
  ]) {
    await tab.goto(app + path);
    await tab.waitForSelector(tag);
  }
  const pages = await pagesOf(agent);
  assert.deepEqual(
    pages.map(({ title }) => title),
    ['Lab', 'Catalog'],
  );
  assert.equal((await agent.call('list_components', { page: pages[1].id })).total, 5);
  assert.equal(
    await first.evaluate(() =>
      fetch('/main.js').then(
        () => 'allowed',
        () => 'blocked',
      ),
    ),
    'blocked',
  );
  assert.deepEqual(await pagesOf(await agentIn(box, { root: box.home })), []);

  await second.evaluate(() => {
    Object.defineProperty(document, 'hidden', { value: true });
    document.dispatchEvent(new Event('visibilitychange'));
  });
  await until('the hidden tab to come last', async () => (await pagesOf(agent))[1].hidden);
  assert.equal((await agent.call('list_components', { page: pages[0].id })).total, 2);
  await second.close();
  await until('the tab to go', async () => (await pagesOf(agent)).length === 1);
});

test('hot reload through the front keeps the page, and stacks map under ng serve', async (t) => {
  const box = sandbox(t);
  const root = box.path('shop');
  cpSync(SHOP, root, { recursive: true, filter: (path) => !path.endsWith('node_modules') });
  symlinkSync(join(SHOP, 'node_modules'), join(root, 'node_modules'));
  const dev = box.spawn(ng(root, 'serve', '--host', '127.0.0.1', '--port', '0'), {
    cwd: root,
    env: { ...NG_ENV, NO_COLOR: '1' },
  });
  const [origin] = await until(
    () => `ng serve: ${dev.stdout}${dev.stderr}`,
    () => /http:\/\/127\.0\.0\.1:\d+/.exec(dev.stdout),
    { timeoutMs: 150_000 },
  );
  const [{ app }, agent, browser] = await Promise.all([
    front(box, origin, root),
    agentIn(box, { root }),
    personsBrowser(box),
  ]);
  const tab = await browser.newPage();
  const sockets = [];
  tab.on('websocket', (socket) => sockets.push(new URL(socket.url()).host));
  await tab.goto(app);
  await tab.waitForSelector('shop-catalog');
  await agent.act('click', 'text=Add Mug');

  const file = join(root, 'src/app/catalog/catalog.ts');
  writeFileSync(file, readFileSync(file, 'utf8').replace('<h1>', '<h1>New '));
  await tab.waitForSelector('text=New Kitchen', { timeout: 90_000 });
  assert.equal((await agent.call('read_provider_value', { token: 'Cart', path: 'count' })).value, 1);
  assert.deepEqual([...new Set(sockets)], [new URL(app).host]);
  const { newErrors } = await agent.act('click', 'text=Shipping');
  assert.equal(newErrors[0].at, lineOf('src/app/bugs/shipping.ts', 'inject(Rates)'));
});
