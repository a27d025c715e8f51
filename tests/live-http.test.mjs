// The HTTP tools, on a real app whose HttpClient uses fetch on one route and XHR on another.

import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { agentIn, built, filesOf, front, lineOf, listen, personsBrowser } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { PRODUCTS, STORE_SHOP, serveStoreShop } from './support/store-shop.mjs';
import { until } from './support/until.mjs';

const NETWORK = 'src/app/network/network.ts';
const at = (file, text) => lineOf(file, text, STORE_SHOP);

test('calls are recorded, linted, exported and faulted, on fetch and on XHR', async (t) => {
  const box = sandbox(t);
  const { origin, hits } = await serveStoreShop(box);
  const { call, act, refusal, said } = await agentIn(box, { root: STORE_SHOP });
  const click = (text) => act('click', `text=${text}`);
  const newest = async (args) => (await call('list_http_calls', { limit: 1, ...args })).calls[0];
  const shows = (text) => act('wait', 'output', text);

  await call('open_page', { url: origin });
  const first = await newest({ preview: true });
  assert.deepEqual(
    [first.url, first.status, first.via, first.at, JSON.parse(first.response.body), first.bytes],
    [
      '/api/products',
      200,
      'HttpClient',
      at('src/app/catalog/products.effects.ts', 'http.get'),
      PRODUCTS,
      JSON.stringify(PRODUCTS).length,
    ],
  );

  for (const [link, path] of [
    ['On fetch', '/fetch'],
    ['On XHR', '/xhr'],
  ]) {
    await call('clear_recordings', { target: 'http' });
    for (const text of [link, 'Sign in', 'Twice', 'Moved', 'Give up', 'Chain']) await click(text);

    const session = await call('list_http_calls', { url: '^/api/session', preview: true, headers: true });
    const [{ id, method, url, request, response, at: place }] = session.calls;
    assert.deepEqual([method, url, place], ['POST', '/api/session?key=[redacted]', at(NETWORK, 'http.post')]);
    assert.deepEqual(JSON.parse(request.body), { email: 'ann@example.com', password: '[redacted]' });
    assert.deepEqual(JSON.parse(response.body), { accessToken: '[redacted]', name: 'Ann' });
    assert.equal(response.headers['content-type'], 'application/json');
    assert.equal(request.headers.authorization, path === '/fetch' ? 'Bearer [redacted]' : undefined);
    assert.deepEqual((await newest({ id })).request, request);
    assert.equal((await call('list_http_calls', { url: 'key=k81' })).total, 0);
    assert.equal((await newest({ url: 'moved' })).redirectedTo, '/api/here');
    assert.deepEqual((await newest({ url: 'never' })).flags, ['cancelled']);
    assert.equal((await call('list_http_calls', { failed: true })).total, 0);

    const [navigation] = (await call('list_http_calls', { view: 'waterfall', url: 'slow' })).navigations;
    const [account, address, shipping] = navigation.calls;
    assert.deepEqual([navigation.url, address.after, shipping.after], [path, account.id, address.id]);
    assert(account.ms >= 55 && address.startMs >= account.startMs + 55);

    const { findings } = await call('lint_http');
    const duplicate = findings.find(({ rule }) => rule === 'duplicate');
    assert.deepEqual([duplicate.at, duplicate.calls.length], [at(NETWORK, '/api/user'), 2]);
    const waterfall = findings.find(({ calls }) => calls.includes(shipping.id));
    assert.deepEqual(waterfall.calls.slice(-3), [account.id, address.id, shipping.id]);
    assert(waterfall.lostMs >= 110);

    const before = hits['/api/stock'];
    const stock = async (rule, text) => {
      await call('set_http_rule', { id: 'stock', pattern: '^/api/stock*tea pot', ...rule });
      await click('Stock');
      await shows(text);
      return newest();
    };
    assert.deepEqual((await stock({ body: { left: 3 } }, '{"left":3}')).flags, ['mocked']);
    const faulted = await stock({ status: 503, body: { reason: 'closed' } }, '503 closed');
    assert.deepEqual([faulted.status, faulted.flags, faulted.rules], [503, ['faulted'], ['stock']]);
    assert.equal((await stock({ preset: 'offline' }, '0 failed')).status, 0);
    assert.equal(hits['/api/stock'], before);
    const delayed = await stock({ delayMs: 150 }, 'served');
    assert(delayed.ms >= 145 && delayed.flags[0] === 'delayed');
    for (const other of [{ method: 'post' }, { target: 'server' }, { enabled: false }]) {
      assert.equal((await stock({ status: 500, ...other }, 'served')).status, 200);
      await call('remove_http_rule', { id: 'stock' });
    }
    const held = await call('set_http_rule', { pattern: 'never', delayMs: 5000, status: 200 });
    await click('Give up');
    assert.deepEqual((await newest()).flags, ['cancelled']);
    assert.deepEqual((await call('remove_http_rule', { id: held.id })).rules, []);
  }

  await click('On fetch');
  await click('Rates');
  const rates = await call('list_http_calls', { url: 'rates', preview: true });
  assert.deepEqual(
    rates.calls.map(({ flags, response }) => [flags, response.body]),
    [
      [['cached'], '{"served":1}'],
      [undefined, '{"served":1}'],
    ],
  );

  const { har } = await call('export_har', { url: 'session' });
  const [entry] = har.log.entries;
  assert.deepEqual(
    [har.log.version, entry.request.url, entry.request.queryString, entry.response.statusText],
    ['1.2', `${origin}/api/session?key=[redacted]`, [{ name: 'key', value: '[redacted]' }], 'OK'],
  );
  const { file, entries } = await call('export_har', { toFile: true });
  said.push(readFileSync(file, 'utf8'));
  assert.equal(JSON.parse(said.at(-1)).log.entries.length, entries);
  assert.equal(statSync(file).mode & 0o777, 0o600);
  assert.equal((await call('snapshot', { sections: ['http'], limit: 50 })).http.total, entries);
  assert.doesNotMatch(said.join(), /tulip-92|at-77c1e0b2|4f9a1c|k81Hq0Zp3x/);

  for (const [rule, why] of [
    [{ pattern: '/a' }, /needs a status/],
    [{ status: 500 }, /needs a pattern/],
    [{ pattern: '/a', status: 101 }, /200 to 599/],
    [{ pattern: '/a', status: 0, body: 'x' }, /has no body/],
    [{ pattern: '/a', body: 'x'.repeat(100_001) }, /100000 is the most/],
  ]) {
    assert.match(await refusal('set_http_rule', rule), why);
  }
  assert.match(await refusal('remove_http_rule', { id: 'r9' }), /no rule "r9"/);
  assert.match(await refusal('list_http_calls', { id: 999 }), /no call 999/);
});

test('a rule holds from before boot, in pages of both kinds', async (t) => {
  const box = sandbox(t);
  const { origin, hits } = await serveStoreShop(box);
  const [{ app }, browser] = await Promise.all([front(box, origin, STORE_SHOP), personsBrowser(box)]);
  const { call, act } = await agentIn(box, { root: STORE_SHOP });
  const body = [{ id: 9, name: 'Urn', token: 'abc123xyz' }];
  const { id } = await call('set_http_rule', { pattern: '/api/products', status: 500 });
  const tab = await browser.newPage();
  await tab.goto(app);
  await tab.getByText('failed with 500').waitFor();
  await call('open_page', { url: origin });
  await act('wait', '#status', 'failed with 500');

  assert.equal((await call('set_http_rule', { pattern: '/api/products', body })).id, id);
  await call('set_http_rule', { id, enabled: false });
  await call('set_http_rule', { id, enabled: true });
  assert.deepEqual(await tab.evaluate(() => fetch('/api/products').then((it) => it.json())), body);
  await act('reload');
  await act('wait', 'button', 'Add Urn');
  assert.equal(hits['/api/products'], undefined);

  await call('set_http_rule', { preset: 'slow-3g', pattern: '/api/far' });
  await call('set_http_rule', { preset: 'flaky', pattern: '/api/products/flaky', id: 'flaky' });
  await call('remove_http_rule', { id });
  const { rules } = await call('list_http_rules');
  assert.deepEqual(
    rules.map(({ status, delayMs, chance }) => [status, delayMs, chance]),
    [
      [undefined, 2000, undefined],
      [503, undefined, 30],
    ],
  );
  const statuses = await tab.evaluate(() =>
    Promise.all(Array.from({ length: 210 }, async () => (await fetch('/api/products/flaky')).status)),
  );
  const failures = statuses.filter((status) => status === 503).length;
  assert(failures > 25 && failures < 105, `${failures} of 210 failed`);
  const { pages } = await call('list_pages', { idsOnly: true });
  const { total, dropped } = await call('list_http_calls', { page: pages.at(-1).id, limit: 1 });
  assert.deepEqual([total, dropped], [200, 12]);
});

test('plain fetch and XHR behave as they do without Oriel, and lint rules can be switched off', async (t) => {
  const box = sandbox(t);
  let isStreamClosed = false;
  const origin = await listen(box, (request, response) => {
    if (request.url === '/stream') {
      response.on('close', () => (isStreamClosed = true));
      return response.writeHead(200, { 'content-type': 'text/plain' }).write('x'.repeat(2000));
    }
    response.writeHead(200, { 'content-type': request.url === '/' ? 'text/html' : 'application/json' });
    response.end(
      request.url === '/' ? '<html><head></head></html>' : JSON.stringify(Array(30_000).fill('a b')),
    );
  });
  writeFileSync(
    box.path('config.json'),
    '{ "lint": { "rules": { "duplicate": false, "waterfall": false } } }',
  );
  const [{ app }, browser] = await Promise.all([front(box, origin, STORE_SHOP), personsBrowser(box)]);
  const { call } = await agentIn(box, { root: STORE_SHOP, flags: ['--config', box.path('config.json')] });
  await call('set_http_rule', { pattern: '/mock', body: { ok: true } });
  await call('set_http_rule', { pattern: '/late', delayMs: 5000 });
  const tab = await browser.newPage();
  await tab.goto(app);
  const seen = await tab.evaluate(async () => {
    const reader = (await fetch('/stream')).body.getReader();
    await reader.read();
    await reader.cancel();
    const request = new XMLHttpRequest();
    const send = (url, timeout = 0) =>
      new Promise((resolve) => {
        request.open('GET', url);
        Object.assign(request, { timeout, responseType: 'json' });
        request.onload = request.ontimeout = ({ type }) =>
          resolve([type, request.status, request.response?.length ?? request.response]);
        request.send();
      });
    const timedOut = await fetch('/late', { signal: AbortSignal.timeout(10) }).catch(({ name }) => name);
    return [await send('/mock'), await send('/big'), await send('/late', 10), timedOut];
  });
  assert.deepEqual(seen, [
    ['load', 200, { ok: true }],
    ['load', 200, 30_000],
    ['timeout', 0, null],
    'TimeoutError',
  ]);
  await until('the stream to close', () => isStreamClosed);
  const [big] = (await call('list_http_calls', { url: 'big', preview: true })).calls;
  assert.deepEqual([big.via, big.bytes, big.response.body.length], ['xhr', 180_001, 501]);
  assert.equal((await call('list_http_calls', { failed: true })).total, 2);

  await call('open_page', { url: `${(await serveStoreShop(box)).origin}/fetch` });
  await call('page_action', { action: { type: 'click', selector: 'text=Twice' } });
  const { checked, findings } = await call('lint_http');
  assert.deepEqual([checked, findings], [2, []]);
});

test('a good response that HttpClient or an interceptor fails counts as failed', async (t) => {
  const box = sandbox(t);
  const files = filesOf(await built());
  let tries = 0;
  const origin = await listen(box, (request, response) => {
    const isGood = request.url === '/fine' || (request.url.startsWith('/second-time') && ++tries % 2 === 0);
    if (!isGood && request.url !== '/refusal') return files(request, response);
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ ok: isGood }));
  });
  const { call, act } = await agentIn(box);
  for (const backend of ['fetch', 'xhr']) {
    await call('open_page', { url: `${origin}/relay/${backend}` });
    await act('click', 'text=Send');
    const { calls } = await call('list_http_calls', { failed: true });
    assert.deepEqual(calls.map(({ url, status, error }) => [url, status, error]).reverse(), [
      ['/page', 200, 'Http failure during parsing'],
      ['/refusal', 200, 'the envelope says no'],
      ['/api/missing', 404, undefined],
      ['/second-time?retry=1', 200, 'Http failure during parsing'],
    ]);
    assert.equal((await call('list_http_calls', { failed: false })).total, 2);
    const { events } = await call('timeline');
    assert.equal(events.filter(({ kind, failed }) => kind === 'http' && failed).length, 4);
  }
});
