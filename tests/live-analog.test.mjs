// Analog's live tools and the live halves of its scans, under its own dev server.

import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { agentIn, lineOf, NG_ENV } from './support/live.mjs';
import { NODE, ROOT } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { copyOf, pick, serveApp } from './support/ssr.mjs';
import { until } from './support/until.mjs';

const APP = join(ROOT, 'examples/analog-shop');
const PAGES = 'src/app/pages';
const SECRETS = /f3a9c1d27b6e4085|7d1e5b09c4a2f836/;
const vite = (root, ...args) => [NODE, join(root, 'node_modules/vite/bin/vite.js'), ...args];

test('an Analog app', async (t) => {
  const box = sandbox(t);
  const root = copyOf(box, APP);
  const config = join(root, 'vite.config.ts');
  // With no watcher, a new page stays unknown to the router.
  const settings = "cacheDir: '.vite', server: { watch: null, fs: { strict: false } }, plugins:";
  writeFileSync(config, readFileSync(config, 'utf8').replace('plugins:', settings));
  const { call, act, refusal, said, client } = await agentIn(box, { root });
  const idle = await call('analog_lint');
  assert.deepEqual([idle.findings, idle.unchecked.flatMap(({ rules }) => rules).length], [[], 5]);

  const server = await serveApp(box, root, (port) => vite(root, '--host', '127.0.0.1', '--port', port));
  const calls = async (args) => (await call('analog_list_server_calls', args)).calls;
  const open = async (path) => {
    const { page } = await call('open_page', { url: server.direct + path });
    const isUp = async () => (await call('page_action', { page, action: { type: 'wait', value: 0 } })).build;
    await until('the app', isUp, { timeoutMs: 120_000 });
    return page;
  };
  await server.load('/about');
  const product = await open('/products/1');

  await t.test('the tools are listed, the live ones in 2 KB', async () => {
    const ours = (await client.listTools()).filter(({ name }) => /^analog_(inspect|list|run)/.test(name));
    assert.equal(ours.length, 3);
    assert.ok(JSON.stringify(ours).length <= 2048, `${JSON.stringify(ours).length} bytes`);
  });

  await t.test("the page's files and data", async () => {
    const { url, params, files, renderMode, hydration } = await call('analog_inspect_page');
    assert.deepEqual(
      [url, params, renderMode, hydration.hydrated],
      ['/products/1', { id: '1' }, 'server', 3],
    );
    assert.deepEqual(
      files.map((it) => [...pick(it, 'file', 'kind', 'server'), it.load?.name]),
      [
        [`${PAGES}/products.page.ts`, 'layout', undefined, undefined],
        [`${PAGES}/products/[id].page.ts`, 'page', `${PAGES}/products/[id].server.ts`, 'Chair'],
      ],
    );
    assert.equal((await call('analog_inspect_page', { data: false })).files[1].load, undefined);
  });

  await t.test('loads and actions', async () => {
    await act('click', 'button');
    await act('fill', 'input', '2');
    await act('click', 'button');
    await act('click', '#lamp');
    assert.deepEqual(
      (await calls({ page: product })).map((it) =>
        pick(it, 'kind', 'from', 'status', 'outcome', 'fetchedTwice'),
      ),
      [
        ['load', 'browser', 200, undefined, undefined],
        ['action', 'browser', 200, 'success', undefined],
        ['action', 'browser', 422, 'invalid', undefined],
        ['load', 'render', 200, undefined, undefined],
        ['page', 'browser', 200, undefined, undefined],
      ],
    );
    const [load, ...rest] = await calls({ kind: 'load', route: '/products/0' });
    assert.deepEqual([load.url, load.bytes > 30, rest], ['/api/_analog/pages/products/0', true, []]);
    assert.equal((await call('analog_inspect_page')).files[1].load.name, 'Lamp');
  });

  await t.test('the live rules', async () => {
    assert.deepEqual((await call('analog_lint')).findings, []);
    await open('/');
    writeFileSync(join(root, PAGES, 'sale.page.ts'), readFileSync(join(root, PAGES, 'about.page.ts')));
    await open('/offer');
    const { findings, unchecked } = await call('analog_lint');
    assert.equal(unchecked, undefined);
    const found = Object.fromEntries(findings.map((it) => [it.rule, it.file && `${it.file}:${it.line}`]));
    assert.deepEqual(found, {
      'hydration-error': lineOf(`${PAGES}/offer.page.ts`, '@Component', APP),
      'api-not-found': undefined,
      'load-fetched-twice': `${PAGES}/index.server.ts:1`,
      'fn-fetched-twice': lineOf(`${PAGES}/index.server.ts`, 'countVisit', APP),
      'restart-needed': `${PAGES}/sale.page.ts:1`,
    });
    assert.equal(findings.length, 5);
    const [twice] = (await call('analog_lint', { rule: 'load-fetched-twice' })).findings;
    assert.match(twice.message, /Cache-Control says private/);
    const ofProduct = await call('analog_lint', { page: product });
    assert.deepEqual(
      ofProduct.findings.map(({ rule }) => rule),
      ['restart-needed'],
    );
    writeFileSync(box.path('off.json'), '{ "lint": { "rules": { "api-not-found": false } } }');
    const off = await box.json('scan', 'analog-lint', '--root', root, '--config', box.path('off.json'));
    assert.deepEqual(
      off.map(({ rule }) => rule),
      ['load-fetched-twice', 'fn-fetched-twice'],
    );
  });

  await t.test('the live halves of the scans', async () => {
    const { functions } = await call('analog_scan_server_functions');
    assert.deepEqual(
      functions.map((it) => pick(it, 'name', 'calls')),
      [
        ['getHours', 1],
        ['countVisit', 2],
      ],
    );
    const { routes } = await call('analog_explain_render_modes');
    const lastOf = (path) => routes.find(({ fullPath }) => fullPath === path).lastRequest?.url;
    assert.deepEqual([lastOf('/products/:id'), lastOf('/account')], ['/products/1', undefined]);
  });

  await t.test('render modes', async () => {
    const modes = async (path) =>
      pick(await call('analog_inspect_render_mode', { path }), 'configured', 'observed', 'agrees');
    assert.deepEqual(await modes('/products/0?a=1'), ['server', 'server', true]);
    assert.deepEqual(await modes('/account'), ['client', 'client', true]);
    assert.deepEqual(await modes('/about'), ['prerendered', 'server', true]);
    writeFileSync(config, readFileSync(config, 'utf8').replace("'/account'", "'/offer'"));
    assert.deepEqual(await modes('/offer'), ['client', 'server', false]);
    assert.match(await refusal('analog_inspect_render_mode', { path: '/api/orders' }), /no page answers/);
  });

  await t.test('analog_run_api', async () => {
    const order = { path: '/api/orders', method: 'post', body: { count: 2 }, cookies: { name: 'Ada' } };
    assert.match(await refusal('analog_run_api', order), /confirm/);
    const { status, body } = await call('analog_run_api', { ...order, confirm: true });
    assert.deepEqual([status, body.customer, body.ordered], [200, 'Ada', { count: 2 }]);
    assert.equal((await call('analog_run_api', { path: '/api/none' })).status, 404);
    const refused = [
      `${server.direct}/api/orders`,
      '/@fs/a',
      '/api/../package.json',
      '/src/main.ts',
      '/a?raw',
    ];
    for (const path of refused) assert.match(await refusal('analog_run_api', { path }), /`path`/);
    assert.deepEqual(
      (await calls({ route: 'orders' })).map((it) => pick(it, 'method', 'from')),
      [['POST', 'other']],
    );
  });

  await t.test("the server's errors, and clearing", async () => {
    await server.load('/nowhere');
    assert.match((await call('list_server_errors')).errors[0].message, /NG04002.*nowhere/);
    const { total } = await call('analog_list_server_calls');
    const { erased } = await call('clear_recordings', { target: 'analog' });
    assert.ok(erased.analog > 10 && erased.analog <= total);
    assert.deepEqual(await calls(), []);
  });

  assert.doesNotMatch(said.join(), SECRETS);
});

test("a build: its scans, and Nitro's own server", async (t) => {
  const box = sandbox(t, { HOST: '127.0.0.1' });
  const root = copyOf(box, APP);
  const build = await box.run(vite(root, 'build'), { cwd: root, env: NG_ENV });
  assert.equal(build.code, 0, build.stderr);
  const server = await serveApp(box, root, () => [NODE, 'dist/analog/server/index.mjs']);
  const { call } = await agentIn(box, { root });

  const { routes } = await call('analog_scan_prerender');
  assert.deepEqual(
    routes.map((it) => pick(it, 'route', 'served', 'built')),
    [
      ['/', true, true],
      ['/about', true, true],
    ],
  );
  const { chunks } = await call('analog_scan_build');
  const bytesOf = ({ file }) => readFileSync(join(root, file));
  const [entry, page] = ['shop-root', 'Half price'].map((text) =>
    chunks.find((it) => bytesOf(it).includes(text)),
  );
  assert.deepEqual([entry.initial, page.initial, page.bytes], [true, false, bytesOf(page).length]);
  const { items } = await call('analog_scan_nitro');
  assert.deepEqual(
    items.map((it) => pick(it, 'kind', 'name', 'options')),
    [['cached-route', '/news', { swr: 60 }]],
  );

  const about = await call('analog_inspect_render_mode', { path: '/about' });
  assert.deepEqual(pick(about, 'observed', 'agrees', 'note'), ['prerendered', true, undefined]);
  assert.match((await server.load('/products/1')).html, /Chair/);
  const { calls } = await call('analog_list_server_calls', { kind: 'load' });
  assert.deepEqual(
    calls.map((it) => pick(it, 'url', 'from', 'status', 'transferred')),
    [['/api/_analog/pages/products/1', 'render', 200, true]],
  );
});
