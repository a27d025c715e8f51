// SSR and hydration: under `ng serve`, and with a production build's own server.

import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { agentIn, built, lineOf, ng, personsBrowser } from './support/live.mjs';
import { NODE, ROOT } from './support/paths.mjs';
import { survivors } from './support/processes.mjs';
import { sandbox } from './support/sandbox.mjs';
import { startServe } from './support/serve.mjs';
import { copyOf, freePort, pick, serveApp } from './support/ssr.mjs';
import { until } from './support/until.mjs';

const APP = join(ROOT, 'examples/ssr-shop');
const TOKEN = 'f3a9c1d27b6e4085';
const at = (file, text) => lineOf(`src/app/${file}`, text, APP);
const names = ({ named }) => named.map(({ name }) => name);

test('ng serve', async (t) => {
  const box = sandbox(t);
  const root = copyOf(box, APP);
  const { call, act, refusal, said, client } = await agentIn(box, { root });
  assert.match(await refusal('list_ssr_requests'), /oriel serve --app \S+ -- npm start/);
  const server = await serveApp(box, root, (port) =>
    ng(root, 'serve', '--host', '127.0.0.1', '--port', port),
  );
  await server.process.waitFor(/Application bundle generation complete/);
  await server.load('/');
  const { page } = await call('open_page', { url: `${server.direct}/` });

  await t.test('the tools are listed, in 2 KB', async () => {
    const ours = (await client.listTools()).filter(({ name }) =>
      /ssr|hydration|transfer|server_err/.test(name),
    );
    assert.equal(ours.length, 5);
    assert.ok(JSON.stringify(ours).length <= 2048, `${JSON.stringify(ours).length} bytes`);
  });

  await t.test('hydration, and its overlay', async () => {
    const { state, renderMode, hosts, dehydratedBlocks, findings } = await call('hydration');
    assert.deepEqual([state, renderMode, findings], ['hydrated', 'server', []]);
    assert.deepEqual(pick(hosts, 'hydrated', 'skipped', 'client').map(names), [
      ['App', 'Home'],
      ['StoreMap'],
      ['Chat'],
    ]);
    assert.equal(hosts.skipped.named[0].at, at('home.ts', 'class StoreMap'));
    assert.deepEqual([dehydratedBlocks.count, dehydratedBlocks.named[0].owner.name], [1, 'Home']);
    await act('click', '#reviews');
    await until('the block', async () => (await call('hydration')).dehydratedBlocks.count === 0);
    assert.deepEqual((await call('highlight', { hydration: true })).outlined, {
      hydrated: 2,
      skipped: 1,
      client: 1,
    });
    assert.deepEqual((await call('highlight', { hydration: false })).outlined, {});
  });

  await t.test('a render, its calls, and the one that the browser repeats', async () => {
    const { requests } = await call('list_ssr_requests');
    assert.deepEqual(
      requests.map((it) => pick(it, 'url', 'status', 'renderMode', 'serverCalls', 'page')),
      [
        ['/', 200, 'server', 2, page],
        ['/', 200, 'server', 2, undefined],
      ],
    );
    const render = await call('explain_ssr_request');
    assert.equal(render.id, requests[0].id);
    assert.ok(render.renderMs > 0 && render.renderMs <= render.ms);
    assert.match(render.responseHeaders['content-type'], /text\/html/);
    assert.deepEqual(
      render.calls.map((it) => pick(it, 'url', 'status', 'transferred', 'whyNot')),
      [
        ['/api/products', 200, true, undefined],
        ['/api/stock', 200, false, 'its Cache-Control says no-store'],
      ],
    );
    assert.deepEqual(pick(render.hydration, 'state', 'hydrated', 'skipped'), ['hydrated', 2, 1]);
    assert.deepEqual(
      render.repeatedInBrowser.map(({ url }) => url),
      ['/api/stock'],
    );
    const { calls } = await call('list_http_calls', { url: 'stock' });
    assert.deepEqual(
      calls.map((it) => pick(it, 'side', 'status')),
      [
        ['client', 200],
        ['server', 200],
      ],
    );
    const { findings } = await call('lint_http');
    assert.deepEqual(
      findings.map((it) => pick(it, 'rule', 'calls')),
      [['refetch', [calls[0].id]]],
    );
    assert.match(findings[0].message, /GET \/api\/stock.*no-store/);
    assert.match(await refusal('explain_ssr_request', { id: 'r0' }), /no such request/);
  });

  await t.test('guards, resolvers and render modes', async () => {
    for (const path of ['/product/1', '/about', '/account']) await server.load(path);
    const { requests } = await call('list_ssr_requests', { limit: 3 });
    assert.deepEqual(
      requests.map(({ renderMode }) => renderMode),
      ['client', 'prerendered', 'server'],
    );
    const { navigations, calls } = await call('explain_ssr_request', { url: 'product' });
    const [{ guards, resolvers, outcome }] = navigations;
    assert.deepEqual([guards.names, resolvers.names, outcome], [['slowGuard'], ['name'], 'done']);
    assert.ok(guards.ms >= 35 && resolvers.ms >= calls[0].ms);
    assert.equal((await call('explain_ssr_request', { url: '/' })).url, '/');
  });

  await t.test('TransferState', async () => {
    const { entries, warnings } = await call('inspect_transfer_state');
    assert.deepEqual(warnings, []);
    assert.deepEqual(
      entries.find(({ key }) => key === 'greeting'),
      { key: 'greeting', kind: 'app', bytes: 14 },
    );
    const { key, url } = entries.find(({ kind }) => kind === 'http');
    assert.deepEqual(
      [url, (await call('inspect_transfer_state', { key })).value.b],
      ['/api/products', ['Lamp', 'Chair']],
    );
    assert.equal((await call('inspect_transfer_state', { search: 'chair' })).total, 1);
    assert.equal((await call('inspect_transfer_state', { search: TOKEN })).total, 0);
    assert.match((await call('inspect_transfer_state', { key: 'accessToken' })).value, /redacted/);
    assert.match(await refusal('inspect_transfer_state', { key: 'nothing' }), /no such key/);
  });

  await t.test('overrides', async () => {
    const set = (override) => call('set_ssr_override', { id: 'mine', pattern: '^/', ...override });
    await set({ kind: 'state-edit', key: 'greeting', value: '</script>Hi' });
    await call('page_action', { action: { type: 'reload' } });
    const { properties } = await call('inspect_component', { component: 'Home' });
    assert.equal(properties.greeting, '</script>Hi');
    await set({ kind: 'state-edit', key: 'greeting' });
    assert.doesNotMatch((await server.load('/')).html, /"greeting"/);

    await set({ kind: 'state-edit', key: 'big', value: 'x '.repeat(49_990) });
    const cached = { b: ['Lamp', 'Chair'], s: 200, u: '/api/products' };
    const { id } = await call('set_ssr_override', {
      kind: 'state-edit',
      pattern: '*',
      key: 'again',
      value: cached,
    });
    const { warnings } = await call('refetch_transfer_state');
    assert.match(warnings.join('\n'), /It is 100 KB.*\n\/api\/products is cached 2 times/);
    await call('remove_ssr_override', { id });

    await set({ kind: 'client-render' });
    await call('page_action', { action: { type: 'reload' } });
    assert.deepEqual(pick(await call('hydration'), 'renderMode', 'state'), ['client', 'none']);
    assert.equal((await call('inspect_component', { component: 'Home' })).properties.greeting, 'Hello');

    await set({ kind: 'render-error', pattern: 'product', message: 'No database' });
    assert.deepEqual([(await server.load('/')).status, (await server.load('/product/1')).status], [200, 500]);
    const failed = await call('explain_ssr_request');
    assert.deepEqual([failed.renderMode, failed.overrides], ['failed', ['mine']]);
    assert.deepEqual(
      failed.errors.map(({ message }) => message),
      ['Error: No database'],
    );
    await set({ kind: 'render-error', enabled: false });
    assert.equal((await server.load('/product/1')).status, 200);
    const { overrides } = await call('list_ssr_overrides');
    assert.deepEqual(
      overrides.map((it) => pick(it, 'id', 'kind', 'enabled')),
      [['mine', 'render-error', false]],
    );
    assert.match(await refusal('set_ssr_override', { kind: 'state-edit', pattern: '/' }), /needs `key`/);
    assert.match(await refusal('remove_ssr_override', { id: 'other' }), /the ids are.*mine/);
    assert.deepEqual((await call('remove_ssr_override', { id: 'mine' })).overrides, []);
  });

  await t.test("HTTP rules reach the server's calls, on fetch and XHR", async () => {
    await call('set_http_rule', {
      id: 'a',
      pattern: '/api/products',
      target: 'server',
      body: ['Sofa'],
      delayMs: 60,
    });
    assert.match((await server.load('/')).html, />Sofa</);
    assert.match((await server.load('/product/1')).html, /<h1>Sofa</);
    const [mocked] = (await call('explain_ssr_request')).calls;
    assert.ok(mocked.ms >= 55 && mocked.rules[0] === 'a');
    await call('set_http_rule', { id: 'a', pattern: '/api/products', status: 503 });
    assert.match((await server.load('/')).html, /No products/);
    await call('set_http_rule', { id: 'a', pattern: '/api/products', target: 'client', status: 503 });
    assert.match((await server.load('/')).html, /Lamp, Chair/);
    await call('remove_http_rule', { id: 'a' });
  });

  await t.test("a mismatch, and a refetch with the cookies of a person's tab", async () => {
    const tab = await (await personsBrowser(box)).newPage();
    await tab.goto(`${server.app}/`);
    const isTheirs = ({ openedBy }) => openedBy === 'person';
    const { id } = await until('the tab', async () => (await call('list_pages')).pages.find(isTheirs));
    assert.equal((await call('list_ssr_requests')).requests[0].page, id);
    await tab.context().addCookies([
      { name: 'name', value: 'Ada', url: server.app },
      { name: 'session', value: TOKEN, url: server.app },
    ]);
    const { request } = await call('refetch_transfer_state', { page: id });
    assert.equal((await call('inspect_transfer_state', { page: id, key: 'greeting' })).value, 'Hello, Ada');
    assert.match((await call('explain_ssr_request', { id: request })).requestHeaders.cookie, /redacted/);
    assert.equal(await tab.textContent('h1'), 'Hello, guest');

    await tab.goto(`${server.app}/offer`);
    await call('page_action', { page: id, action: { type: 'wait', value: 0 } });
    const { state, hosts, mismatches, findings } = await call('hydration', { page: id });
    assert.deepEqual([state, hosts.mismatched.named], ['failed', [{ tag: 'shop-offer' }]]);
    assert.deepEqual(pick(mismatches[0], 'component', 'diff'), ['Offer', { client: '<div>', server: null }]);
    assert.match(mismatches[0].client, /<div>…<\/div> +<-- AT THIS LOCATION/);
    assert.deepEqual(pick(findings[0], 'rule', 'at'), ['hydration-error', at('pages.ts', "'shop-offer'")]);
    await tab.close();
  });

  await t.test('render errors and compile errors', async () => {
    await call('page_action', { page, action: { type: 'close' } });
    await server.load('/broken');
    await server.load('/broken');
    const [thrown] = (await call('list_server_errors', { kind: 'ssr' })).errors;
    assert.deepEqual(pick(thrown, 'message', 'count', 'at'), [
      'ReferenceError: window is not defined',
      2,
      at('pages.ts', 'window.innerWidth'),
    ]);
    assert.match(thrown.frame, /> \d+ │ +readonly width = window.innerWidth/);
    assert.deepEqual((await call('list_ssr_requests')).requests[0].errors, [thrown.id]);

    const file = join(root, 'src/app/account.ts');
    const text = readFileSync(file, 'utf8');
    appendFileSync(file, "export const total: number = 'none';\n");
    const newest = async () => (await call('list_server_errors', { kind: 'vite' })).errors[0];
    const failure = await until('the compile error', newest, { timeoutMs: 90_000 });
    assert.deepEqual(
      [failure.at, failure.fixed],
      [`src/app/account.ts:${text.split('\n').length}`, undefined],
    );
    assert.match(`${failure.message} ${failure.frame}`, /^TS2322: .*export const total/s);
    writeFileSync(file, text);
    await until('the fix', async () => (await newest()).fixed, { timeoutMs: 90_000 });
  });

  assert.ok(!said.join().includes(TOKEN));
  const tree = box.watch(server.process.pid);
  assert.ok(tree.length > 2);
  process.kill(server.process.pid, 'SIGKILL');
  await until('the whole tree to end', () => !survivors(tree).length);
});

test('a production build, and its chunks', async (t) => {
  const box = sandbox(t);
  const root = copyOf(box, APP);
  const dist = join(root, 'dist/ssr-shop');
  cpSync(dirname(await built('production', APP)), dist, { recursive: true });
  const server = await serveApp(box, root, () => [NODE, join(dist, 'server/server.mjs')]);
  const { call } = await agentIn(box, { root });

  await call('set_ssr_override', { kind: 'client-render', pattern: '^/product' });
  assert.match((await server.load('/product/1')).html, /<shop-root><\/shop-root>/);
  await call('set_ssr_override', { kind: 'render-error', pattern: '^/about' });
  assert.equal((await server.load('/about')).status, 200);
  assert.deepEqual(pick(await call('explain_ssr_request'), 'renderMode', 'unusedOverrides'), [
    'prerendered',
    ['o2'],
  ]);

  await call('open_page', { url: `${server.direct}/` });
  const render = await call('explain_ssr_request');
  assert.deepEqual(
    render.calls.map(({ transferred }) => transferred),
    [true, false],
  );
  assert.deepEqual([render.hydration.state, render.repeatedInBrowser.length], ['hydrated', 1]);
  assert.match((await call('hydration')).note, /production build/);
  await server.load('/broken');
  assert.equal((await call('list_server_errors')).errors[0].at, at('pages.ts', 'window.innerWidth'));
  assert.equal((await call('clear_recordings', { target: 'all' })).erased.serverErrors, 1);
  assert.equal((await call('list_ssr_requests')).total, 0);

  const { chunks } = await call('chunk_sizes');
  const bytesOf = ({ file }) => readFileSync(join(root, file));
  const [main, lazy] = ['shop-root', 'Your orders'].map((text) =>
    chunks.find((it) => bytesOf(it).includes(text)),
  );
  assert.deepEqual([main.initial, lazy.initial, main.bytes], [true, false, bytesOf(main).length]);
  assert.ok(Math.abs(main.gzipBytes / gzipSync(bytesOf(main)).length - 1) < 0.05);
});

test('the command ends with Oriel, and Oriel with the command', async (t) => {
  const box = sandbox(t);
  const flags = ['--port', '0', '--app', `127.0.0.1:${await freePort()}`, '--app-port', '0', '--'];
  const run = (...command) =>
    box.oriel(['serve', '--no-open', ...flags, ...command], { env: { NODE_OPTIONS: '--title=mine' } });
  const failed = await run(NODE, '-e', 'console.log(process.title); process.exitCode = 3');
  assert.equal(failed.code, 2);
  assert.match(failed.stdout, /^mine$/m);
  assert.match(failed.stderr, /node ended with status 3/);
  assert.match((await run('./no-such-program')).stderr, /cannot start \.\/no-such-program/);
  assert.match((await box.oriel(['serve', '--', NODE])).stderr, /--app/);

  const { process: oriel } = await startServe(box, [...flags, 'sh', '-c', 'sleep 300 & echo child $!; wait']);
  const [, pid] = await oriel.waitFor(/child (\d+)/);
  const tree = box.watch(oriel.pid);
  assert.ok(tree.some((it) => it.pid === Number(pid)));
  process.kill(oriel.pid, 'SIGTERM');
  assert.equal((await oriel.exited).code, 0);
  assert.deepEqual(survivors(tree), []);
});

test('a server that is running can load the hook, whose secret opens nothing else', async (t) => {
  const box = sandbox(t);
  const port = await freePort();
  const oriel = await startServe(box, ['--app', `127.0.0.1:${port}`, '--app-port', '0']);
  const [, hook] = await oriel.process.waitFor(/hook +(\S+)\n/);
  const list = () => oriel.post('api/tools/list_ssr_requests', {});
  assert.equal(statSync(hook).mode & 0o777, 0o600);

  const link = JSON.parse(/\((\{"port".*\})\);\n$/.exec(readFileSync(hook, 'utf8'))[1]);
  const stranger = connect(link.port, '127.0.0.1').on('error', () => {});
  stranger.write(`${'0'.repeat(link.secret.length)}\n`);
  await new Promise((resolve) => stranger.resume().on('close', resolve));
  assert.match((await list()).json.error, /has not loaded Oriel's hook/);
  const headers = { authorization: `Bearer ${link.secret}` };
  assert.equal((await fetch(`${oriel.url}api/tools`, { headers })).status, 401);

  const script = `require('http').createServer(({ url }, it) => url === '/never' || it.writeHead(200, { 'Content-Type': 'text/html' }).end('é'))
    .listen(${port}, '127.0.0.1', () => { require(${JSON.stringify(hook)}); console.log('ready'); })`;
  const app = box.spawn([NODE, '-e', script]);
  await app.waitFor(/ready/);
  const get = async (path) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  for (let count = 0; count < 203; count++) await get(`/${count}`);
  const { requests, total } = await until('the reports', async () => {
    const { json } = await list();
    return json.dropped === 3 && json;
  });
  assert.deepEqual([total, ...pick(requests[0], 'url', 'bytes', 'renderMode')], [200, '/202', 2, 'client']);

  const leaving = new AbortController();
  const options = { headers: { accept: 'text/html' }, signal: leaving.signal };
  fetch(`http://127.0.0.1:${port}/never`, options).catch(() => {});
  const newest = async () => (await list()).json.requests.slice(0, 2);
  await until('the pending request', async () => (await newest())[0].renderMode === 'pending');
  leaving.abort();
  await until('its end', async () => (await newest())[0].aborted);
  assert.deepEqual(
    (await newest()).map(({ url }) => url),
    ['/never', '/202'],
  );

  process.kill(oriel.process.pid, 'SIGTERM');
  await oriel.process.exited;
  assert.ok(!existsSync(hook));
  assert.equal(await get('/'), 'é');
});
