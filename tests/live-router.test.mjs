// The router tools against the example app, through both ways in.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { test } from 'node:test';
import { manifest, writeFiles } from './support/angular.mjs';
import { agentIn, bothWays, built, filesOf, lineOf, listen } from './support/live.mjs';
import { checkRouter, GUARDS, verdicts } from './support/router.mjs';
import { sandbox } from './support/sandbox.mjs';

bothWays('navigations are explained, predicted, compared and made', async (agent) => {
  const { call, act, refusal, client, said } = agent;
  const { page, go, newest, order } = await checkRouter(agent);
  assert.match((await call('explain_navigation', { id: 1, format: 'repro' })).repro, /Open \/desk\/refunds/);
  assert.match(await refusal('explain_navigation', { id: 999 }), /1 to \d+ are kept/);
  const times = (await call('explain_navigation', { perf: true })).navigations.map(({ ms }) => ms);
  assert.deepEqual(
    times,
    times.toSorted((a, b) => b - a),
  );

  // A route that is not loaded yet is read from the source, and stays unloaded.
  const steps = async (url) =>
    (await call('preview_navigation', { url })).steps.map(
      ({ step, name, route }) => `${step} ${name ?? route}`,
    );
  assert.deepEqual(await steps('/desk/reports/2026'), [
    'loadChildren /desk/reports',
    'canActivateChild isOpen',
    'canActivateChild isOpen',
    'show Note',
  ]);
  const [report] = (await call('list_routes', { resolveLazy: '/desk/reports' })).routes;
  assert.deepEqual(
    [report.fromSource, report.example, report.at],
    [true, '/desk/reports/1', lineOf('src/app/routing/reports.routes.ts', ':year')],
  );
  const lazy = async () => (await call('list_routes', { filter: 'REPORTS' })).routes[0].lazy;
  assert.equal(await lazy(), 'not loaded');
  await go('/desk/reports/2026');
  assert.deepEqual([await lazy(), (await newest()).guards.length], ['loaded', 2]);
  const { title, renderMode } = await call('preview_navigation', { url: '/desk/orders/1' });
  assert.deepEqual([title, renderMode], ['Order', 'Client']);
  assert.deepEqual((await call('list_routes', { match: '/desk/orders/new' })).params, { id: 'new' });
  const { routes } = await call('list_routes', { audit: true });
  const guardsOf = (path) => routes.find((it) => it.fullPath === path).guards.map(({ name }) => name);
  assert.deepEqual([guardsOf('/lab'), guardsOf('/desk/safe')], [[], ['isOpen', 'Lock']]);
  const [rendering] = (await call('scan_render_mode')).current;
  assert.deepEqual([rendering.page, rendering.fullPath], [page, '/desk/reports/2026']);
  const setup = await call('router_config');
  assert.deepEqual(
    [setup.setup, setup.features, setup.strategies.location, setup.hydration],
    ['provideRouter', ['componentInputBinding'], 'PathLocationStrategy', false],
  );

  const { cursor } = await call('follow_navigations');
  const { position } = await call('wait_for', { condition: 'component', component: 'Desk' });
  const [followed, waited] = await Promise.all([
    call('follow_navigations', { since: cursor, waitMs: 30_000 }),
    call('wait_for', { condition: 'navigation', url: '/orders/*8', after: position, timeoutMs: 30_000 }),
    call('navigate', { pattern: '/desk/orders/:id', params: { id: 8 }, waitFor: 'stable' }),
  ]);
  assert.deepEqual(
    [followed.navigations.map(({ page, url }) => [page, url]), waited.state[0].outcome],
    [[[page, '/desk/orders/8']], 'succeeded'],
  );
  const past = { condition: 'navigation', url: '/orders/*8', timeoutMs: 0 };
  assert.match(await refusal('wait_for', past), /`after: 0`/);
  await call('wait_for', { ...past, after: 0 });
  const since = (await call('follow_navigations', { since: followed.cursor })).cursor;
  assert.deepEqual((await call('follow_navigations', { since })).navigations, []);
  const { a, differences } = await call('diff_navigations');
  assert.equal(a.id, order.id);
  assert.deepEqual(
    differences.find(({ what }) => what.endsWith('data.order.number')),
    { what: 'primary[2].data.order.number', a: '7', b: '8' },
  );
  assert.equal((await call('navigate', { action: 'replay', id: order.id })).finalUrl, '/desk/orders/7');
  const away = await call('navigate', { url: '/desk/away' });
  assert.deepEqual([away.outcome, away.redirectedFrom.outcome], ['succeeded', 'superseded']);
  for (const { id, outcome } of [away, away.redirectedFrom])
    assert.equal((await call('explain_navigation', { id })).navigations[0].outcome, outcome);
  assert.match(await refusal('navigate', { action: 'go', url: '//example.test' }), /single \//);
  assert.match(await refusal('navigate', { action: 'go', url: '/desk/hlep' }), /NG04002.*\/desk\/help/);

  await go('/desk/(help//side:tip)?to=ann@example.test');
  assert.match((await call('inspect_route')).notes[0], /no <router-outlet> named "side"/);
  const email = (await call('lint_routes')).findings.find(({ rule }) => rule === 'email-in-url');
  assert.match(email.message, /^The query parameter `to` of \S+ held an email address$/);
  await act('click', 'text=Rewrite');
  const [change] = (await call('inspect_route')).outsideChanges;
  assert.equal(change.at, lineOf('src/app/routing/pages.ts', 'replaceState'));

  const inner = encodeURIComponent('/a?token=hush-4');
  await go(
    `/desk/reset/hush-1;password=hush-2?code=hush3Xk29Lq7Zt4Bv81&next=${inner}&tab=2#access_token=hush-5`,
  );
  const { queryParams, active } = await call('inspect_route');
  assert.deepEqual(queryParams, { code: '[redacted]', next: '/a?token=[redacted]', tab: '2' });
  assert.deepEqual(active.at(-1).params, { token: '[redacted]' });
  assert.equal((await call('explain_navigation', { url: 'hush' })).total, 0);
  for (const tool of ['explain_navigation', 'follow_navigations', 'list_pages', 'snapshot']) await call(tool);
  const { text } = (await client.sdk.readResource({ uri: `oriel://pages/${page}/router` })).contents[0];
  assert.equal(JSON.parse(text).route.active.at(-1).route, '/desk/reset/:token');
  assert.deepEqual([...said, text].join().match(/.{0,60}hush.{0,20}/g), null);

  assert((await call('clear_recordings', { target: 'router' })).erased.router > 10);
  assert.equal((await call('snapshot', { sections: ['navigations'] })).navigations.total, 0);
  await call('record_guards', { on: false });
  await act('reload');
  assert.deepEqual([(await newest()).id, (await newest()).guards], [1, undefined]);
});

bothWays('answers lead to the line of the planted guard bug', async ({ open, call, act }) => {
  await open('/members');
  await act('click', 'text=Offers');
  const [{ outcome, decidedBy, guards }] = (await call('explain_navigation', { url: 'offers' })).navigations;
  assert.deepEqual(
    [outcome, decidedBy.at, decidedBy.redirectTo],
    ['redirected', lineOf('src/app/bugs/members.ts', "includes('member')"), '/'],
  );
  assert.deepEqual(verdicts(guards), ['canActivate isSignedIn allowed', 'canActivate isMember redirected']);
});

test('a production build gets its names from the source, and another root says what it lacks', async (t) => {
  const box = sandbox(t);
  const url = `${await listen(box, filesOf(await built('production')))}/desk/refunds`;
  const { call } = await agentIn(box);
  await call('open_page', { url });
  const [{ decidedBy, routes }] = (await call('explain_navigation', { id: 1 })).navigations;
  assert.deepEqual(
    [decidedBy.name, decidedBy.at, routes.at(-1).component],
    ['needsClerk', lineOf(GUARDS, 'const needsClerk'), 'Note'],
  );
  assert.match((await call('router_config')).note, /production build/);

  const root = writeFiles(box.path('other'), {
    'package.json': manifest(),
    'oriel.config.json': '{ "lint": { "rules": { "class-guard": false, "email-in-url": false } } }',
  });
  const other = await agentIn(box, { root });
  await other.call('open_page', { url: `${url}?to=ann@example.test` });
  const { findings, note } = await other.call('lint_routes');
  assert.deepEqual(
    findings.map(({ rule }) => rule),
    ['param-shadows-literal'],
  );
  assert.match(note, /no file:line/);
  const { unless } = await other.call('preview_navigation', { url: '/desk/reports/1' });
  assert.deepEqual(unless[0].unresolved, { routes: 'not loaded yet' });
});

test("the router tools take the browser's address, under the page's base href", async (t) => {
  const box = sandbox(t);
  const folder = await built();
  const index = readFileSync(join(folder, 'index.html'), 'utf8').replace('href="/"', 'href="/shop/"');
  const origin = await listen(box, (request, response) =>
    extname(request.url)
      ? filesOf(folder)({ url: request.url.slice('/shop'.length) }, response)
      : response.writeHead(200, { 'content-type': 'text/html' }).end(index),
  );
  const { call } = await agentIn(box);
  await call('open_page', { url: `${origin}/shop/lab` });
  for (const [url, routerUrl] of [
    [`${origin}/shop/desk/orders/4?tab=1#top`, '/desk/orders/4?tab=1'],
    ['/shop/desk/orders/4', '/desk/orders/4'],
    ['/desk/orders/4', undefined],
  ]) {
    for (const answer of [
      await call('list_routes', { match: url }),
      await call('preview_navigation', { url }),
    ]) {
      assert.deepEqual([answer.url, answer.routerUrl, answer.params], [url, routerUrl, { id: '4' }]);
    }
  }
  // Without hash routing, the router reads no path from a fragment.
  assert.equal((await call('preview_navigation', { url: `${origin}/shop/#/lab` })).routerUrl, '/');

  for (const [url, finalUrl] of [
    ['/shop/desk/help?tab=1#top', '/desk/help?tab=1#top'],
    ['/desk/help#end', '/desk/help#end'],
  ]) {
    assert.equal((await call('probe_route', { url })).matched, true);
    assert.equal((await call('navigate', { url })).finalUrl, finalUrl);
  }
});
