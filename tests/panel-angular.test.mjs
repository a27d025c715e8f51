// The Angular pane, as a person uses it beside their own tab of the app.
// With PANEL_PICTURES naming a folder, each view that is checked leaves its screenshots there.

import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import axe from 'axe-core';
import { BOX, layOut } from '../web/panel/src/angular/views/layout.ts';
import { agentIn, built, filesOf, lineOf, listen, personsBrowser, SHOP } from './support/live.mjs';
import { drawer, follow, newPage, rows, SIGN_IN_LINK } from './support/panel.mjs';
import { NODE, ROOT } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { send, startServe } from './support/serve.mjs';
import { serveApp } from './support/ssr.mjs';
import { STORE_SHOP, serveStoreShop } from './support/store-shop.mjs';
import { until } from './support/until.mjs';

const MARKUP = '<img src=x onerror=alert(1)>';
const button = (scope, name) => scope.getByRole('button', { name, exact: true });
const sees = (scope, text) => scope.getByText(text).first().waitFor();

/** Signs in to a server's panel, and opens an empty tab beside it. */
async function paneOf(box, server) {
  const [link] = await server.process.waitFor(new RegExp(`${SIGN_IN_LINK.source}\\S*(?=\\s)`));
  const browser = await personsBrowser(box);
  const panel = await newPage(box, browser, { viewport: { width: 1360, height: 820 } });
  await panel.goto(link);
  await panel.getByRole('navigation', { name: 'Panes' }).waitFor();
  await panel.evaluate(axe.source);
  const credential = await panel.evaluate(() => localStorage.getItem('oriel.credential'));
  const headers = { authorization: `Bearer ${credential}`, 'content-type': 'application/json' };
  return {
    panel,
    tab: await browser.newPage(),
    details: drawer(panel),
    view: (name) => follow(panel.getByRole('navigation', { name: 'Inspectors' }), name),
    part: (name) =>
      panel
        .getByRole('navigation', { name: /^Parts/ })
        .getByRole('link', { name })
        .click(),
    check: (name) => checkLooks(panel, name),
    asPerson: (route, body) => send(`${server.url}api/panel/${route}`, { method: 'POST', headers, body }),
  };
}

async function fronted(box, root, origin, flags = []) {
  const server = await startServe(box, ['--root', root, '--app', origin, '--app-port', '0', ...flags]);
  const [, app] = await server.process.waitFor(/app +(http:\/\/[^/\s]+)/);
  return { server, app, ...(await paneOf(box, server)) };
}

/** axe finds nothing serious in either theme, and nothing is off a narrow screen. */
async function checkLooks(panel, name) {
  await until('the view', async () => (await panel.locator('[aria-busy=true]').count()) === 0);
  const { PANEL_PICTURES } = process.env;
  const picture = (look) =>
    PANEL_PICTURES && panel.screenshot({ path: join(PANEL_PICTURES, `${name}-${look}.png`) });
  const problems = [];
  for (const [colorScheme, options] of [
    ['dark', { runOnly: ['color-contrast'] }],
    ['light', {}],
  ]) {
    await panel.emulateMedia({ colorScheme });
    await picture(colorScheme);
    const { violations } = await panel.evaluate(
      (it) => window.axe.run({ ...it, resultTypes: ['violations'] }),
      options,
    );
    for (const { id, impact, nodes } of violations) {
      if (['serious', 'critical'].includes(impact))
        problems.push(`${colorScheme} ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    }
  }
  const size = panel.viewportSize();
  await panel.setViewportSize({ width: 400, height: 800 });
  await picture('narrow');
  const outside = await panel.evaluate(() =>
    [...document.querySelectorAll('a, button, input, select')]
      .filter((it) => !it.closest('[role=toolbar]') && it.getBoundingClientRect().right > innerWidth)
      .map((it) => `off screen: ${it.outerHTML}`),
  );
  await panel.setViewportSize(size);
  assert.deepEqual([...problems, ...outside], [], name);
}

async function edit(scope, name, text) {
  await scope.getByTitle(`Edit ${name}`, { exact: true }).press('Enter');
  await scope.getByLabel(`New value of ${name}`).fill(text);
  await scope.getByLabel(`New value of ${name}`).press('Enter');
}

/** Makes the editor a program that writes its arguments down, and returns what reads them. */
function noteEditor(box) {
  const [program, log] = [box.path('code'), box.path('opened')];
  writeFileSync(program, `#!/bin/sh\nprintf '%s\\n' "$@" > '${log}.new'; mv '${log}.new' '${log}'\n`);
  chmodSync(program, 0o755);
  box.env.ORIEL_EDITOR = program;
  return () => existsSync(log) && readFileSync(log, 'utf8').trim().split('\n');
}

function configIn(box, config) {
  writeFileSync(box.path('config.json'), JSON.stringify(config));
  return ['--config', box.path('config.json')];
}

test('a person inspects and changes an app while agents are read-only', async (t) => {
  const box = sandbox(t);
  const opened = noteEditor(box);
  const origin = await listen(box, filesOf(await built()));
  const flags = configIn(box, { agent: { readOnly: true, tools: { signals: false } } });
  const { server, app, panel, tab, details, view, part, check } = await fronted(box, SHOP, origin, flags);

  await t.test('with no page: the source, and the way to one', async () => {
    await panel.getByRole('region', { name: 'No page' }).getByRole('link', { name: app }).waitFor();
    await rows(panel, 'ProductCard').click();
    await sees(details, 'shop-product-card');
    await check('no-page');
    await view('Routes');
    await panel.getByLabel('Test a URL').fill('desk/orders/4');
    await button(panel, 'Test').click();
    await sees(details, '/desk/orders/:id');
    await check('source-routes');
    await view('Errors');
    await check('no-page-whole');
  });

  await t.test('components: edit, keys, picker, editor', async () => {
    await tab.goto(app);
    await view('Components');
    await rows(panel, '<shop-catalog>').click();
    await edit(details, 'heading', MARKUP);
    await tab.getByRole('heading', { name: MARKUP }).waitFor();
    await sees(details, MARKUP);
    assert.equal(await panel.locator('main img').count(), 0);
    await details.getByRole('button', { name: /^0: / }).click();
    await sees(details, 'Kettle');
    await edit(details, 'heading', 'Kitchen');
    await check('components');
    await edit(details, 'search', 'Mug');
    await until('one card', async () => (await rows(panel, 'ProductCard').count()) === 1);

    const at = lineOf('src/app/catalog/catalog.ts', 'class Catalog');
    await button(details, at).click();
    assert.deepEqual(await until('the editor', opened), ['--goto', join(SHOP, at)]);

    await panel.getByRole('listbox').press('ArrowLeft');
    await rows(panel, 'ProductCard').waitFor({ state: 'detached' });
    await button(panel, 'Pick').click();
    const card = tab.locator('shop-product-card');
    let moves = 0;
    await until('the outline', async () => {
      await card.getByRole('button').hover({ position: { x: 3 + (moves++ % 2), y: 3 } });
      return card.evaluate((it) => it.getAnimations().length);
    });
    await card.getByRole('button').click();
    await details.getByRole('heading', { name: 'ProductCard' }).waitFor();
    await rows(panel, 'ProductCard').and(panel.locator('[aria-selected=true]')).waitFor();
    assert.equal(await tab.locator('#count').textContent(), '0 in the cart');
    await card.getByRole('button').click();
    await sees(tab, '1 in the cart');
  });

  await t.test('signals', async () => {
    await view('Signals');
    const node = (name) => panel.getByRole('toolbar').getByTitle(name, { exact: true });
    await node('Cart.items').click();
    const [items, count] = [await node('Cart.items').boundingBox(), await node('Cart.count').boundingBox()];
    assert.ok(items.x + items.width < count.x);
    await button(details, 'Watch').click();
    await button(details, 'Stop watching').waitFor();
    await edit(details, '0.price', '99');
    await sees(details.locator('section', { hasText: 'Changes' }), '"price":99');
    await check('signals');
    await panel.getByRole('button', { name: /\d+ others/ }).click();
    await node('reactiveHref').first().waitFor();
    await node('Cart.items').press('ArrowRight');
    await panel.keyboard.press('Enter');
    await details.getByRole('heading', { name: 'Cart.count' }).waitFor();
  });

  await t.test('injectors', async () => {
    await panel.keyboard.press(']');
    await rows(panel, 'Platform').first().waitFor();
    await until('the focus', () => panel.getByRole('listbox').evaluate((it) => it.matches(':focus')));
    await panel.keyboard.press('ArrowDown');
    await details.getByRole('heading', { name: /^Platform/ }).waitFor();
    await rows(panel, 'shop-catalog').click();
    await follow(details, 'Stock');
    await sees(details, /shop-catalog e\d+ provides it/);
    await check('injectors');
  });

  await t.test('routes, and the error that one leads to', async () => {
    await view('Routes');
    await rows(panel, 'not loaded').first().waitFor();
    await panel.getByLabel('Test a URL').fill('/members/offers');
    await panel.keyboard.press('Enter');
    await sees(details, 'isMember');
    await check('routes');
    await button(details, 'Go there').click();
    await part('Navigations');
    await rows(panel, 'redirected').click();
    await sees(details, /isMember of \/members\/offers/);
    await check('navigations');
    await follow(tab, 'Shipping');
    await view('Errors');
    await rows(panel, 'NG0201').click();
    await sees(details, 'No injector on the lookup path');
    await check('errors');
  });

  await t.test('forms', async () => {
    await tab.goto(`${app}/checkout`);
    await view('Forms');
    await rows(panel, 'vat').waitFor();
    await check('forms');
    await rows(panel, 'name').click();
    await sees(details, 'is required');
    await check('field');
    await edit(details, 'the value', 'Ann');
    await until('the input', async () => (await tab.getByLabel('Name').inputValue()) === 'Ann');
    await part('Changes');
    await rows(panel, '"" → "Ann"').waitFor();
  });

  await t.test('HTTP rules, the timeline and the audit', async () => {
    await tab.goto(`${app}/perf/order`);
    await view('HTTP');
    await part('Rules');
    await panel.getByLabel('Part of the URL').fill('/api/orders');
    await panel.getByLabel('Status').fill('503');
    await panel.getByLabel('Body').fill('{"why":"closed"}');
    await button(panel, 'Add rule').click();
    await sees(panel, 'answers 503');
    await check('rules');
    await tab.getByLabel('Password').fill('hunter2-hunter2');
    await button(tab, 'Check').click();
    await view('Audit');
    await sees(panel, 'The stock is unknown');
    await sees(panel, 'button-name');
    await check('audit');
    await button(tab, 'Order').click();
    await view('Timeline');
    await rows(panel, 'POST /api/orders 503').click();
    await check('timeline');
    await follow(details, 'Explain');
    await sees(details.getByRole('tree', { name: 'Response body' }), 'closed');
    await check('http');
    const [har] = await Promise.all([panel.waitForEvent('download'), button(panel, 'Export HAR').click()]);
    assert.equal(JSON.parse(readFileSync(await har.path())).log.entries.at(-1).response.status, 503);
    await part('Rules');
    await button(panel, 'Remove r1').click();
    await sees(panel, 'A rule fails, slows or mocks');
  });

  await t.test('the person records change detection, which the agent may not', async () => {
    assert.equal((await server.post('api/tools/record_change_detection', { record: 'start' })).status, 403);
    assert.equal((await server.post('api/tools/inspect_signals', {})).status, 403);
    await view('Performance');
    await button(panel, 'Record').click();
    await button(panel, 'Stop').waitFor();
    await button(tab, 'Next').click();
    await rows(panel, 'click').first().click();
    const frame = (name) => panel.getByRole('toolbar').getByRole('button', { name });
    await frame('Chart.ngOnChanges').waitFor();
    await check('performance');
    await frame('Chart.ngOnChanges').click();
    await until(
      'the zoom',
      async () => (await frame('Chart.ngOnChanges').evaluate((it) => it.style.width)) === '100%',
    );
    await button(panel, 'Stop').click();
    await part('Findings');
    await sees(panel, 'input-mutated');
    await part('Loading');
    await sees(panel, 'First byte');
    await check('loading');
  });

  await t.test('5,000 components; an agent points at one, and the link outlasts a reload', async () => {
    await tab.goto(`${app}/grid?size=5000`);
    await view('Components');
    await sees(panel, '5,000 components');
    assert.ok((await rows(panel).count()) < 60);
    await panel.getByRole('listbox').press('End');
    await details.getByText('4997', { exact: true }).waitFor();
    const id = new URLSearchParams(new URL(panel.url()).hash).get('item');
    await view('Signals');
    await sees(panel, 'Cut at 400 nodes');
    await follow(panel, 'Traffic');
    await sees(panel, 'Waiting for traffic');

    const { call, refusal } = await agentIn(box, { flags: ['--read-only'] });
    assert.match(await refusal('open_in_panel', { view: 'errors', page: 'p0' }), /no such page/);
    const { link } = await call('open_in_panel', { view: 'components', id });
    await panel.waitForURL(link);
    await follow(panel, 'Signal graph');
    await panel.goBack();
    await panel.reload();
    await details.getByText('4997', { exact: true }).waitFor();
    await panel.locator('[aria-selected=true]', { hasText: id }).waitFor();
    assert.equal(panel.url(), link);
  });
});

test('stores travel in time, and the config binds the person', async (t) => {
  const box = sandbox(t);
  const { origin, hits } = await serveStoreShop(box);
  const flags = configIn(box, { inspectors: { forms: false }, actions: { http: false } });
  const { app, panel, tab, details, view, check, asPerson } = await fronted(box, STORE_SHOP, origin, flags);
  await tab.goto(app);
  await button(tab, 'Add Kettle').click();
  await button(tab, 'Add Mug').click();
  const lines = async () => {
    const { json } = await asPerson('angular/call', {
      tool: 'ngrx_inspect_store',
      arguments: { path: 'cart.lines' },
    });
    return json.stores[0].value.map(({ id }) => id).join();
  };
  await view('Stores');
  await sees(panel.getByRole('region', { name: 'State now' }), 'loaded');
  await check('stores-now');
  await rows(panel, 'cart.lines.0').click();
  await button(details, 'Travel here').click();
  await until('the past', async () => (await lines()) === '1');
  await button(panel, 'Return to latest').waitFor();
  await check('stores');
  await button(panel, 'Return to latest').click();
  await until('the present', async () => (await lines()) === '1,2');
  await panel.getByLabel('Action type').fill('[Cart] Remove');
  await panel.getByLabel('Props').fill('{"id":1}');
  await button(panel, 'Dispatch').click();
  await until('the removal', async () => (await lines()) === '2');

  await tab.goto(`${app}/orders`);
  await view('Queries');
  await rows(panel, 'success').first().click();
  const served = () => Object.values(hits).reduce((sum, it) => sum + it);
  await check('queries');
  const before = served();
  await button(details, 'Refetch').click();
  await until('the refetch', () => served() > before);

  await view('HTTP');
  await rows(panel).first().click();
  assert.ok(await button(details, 'Make it fail').isDisabled());
  assert.equal(await panel.getByRole('link', { name: 'Forms' }).count(), 0);
  for (const tool of [
    'set_http_rule',
    'inspect_forms',
    'list_sessions',
    'clear_recordings',
    'run_action_tool',
  ]) {
    assert.equal((await asPerson('angular/call', { tool })).status, 403, tool);
  }
});

test('SSR', async (t) => {
  const box = sandbox(t);
  const root = join(ROOT, 'examples/ssr-shop');
  const main = join(dirname(await built('production', root)), 'server/server.mjs');
  const server = await serveApp(box, root, () => [NODE, main]);
  const { panel, tab, details, view, part, check } = await paneOf(box, server);
  await tab.goto(server.app);
  await view('SSR');
  await rows(panel, 'server').first().click();
  await sees(details, 'transferred');
  await check('ssr');
  await part('TransferState');
  await rows(panel, 'http').first().click();
  await check('transfer-state');
  await part('Hydration');
  await panel.getByText('hydrated', { exact: true }).waitFor();
  await view('Components');
  await sees(panel, 'A production build has no class names');
  await rows(panel, '<shop-root>').click();
  await details.getByRole('button', { name: /^src\/app\/app.ts:/ }).waitFor();
  await view('SSR');
  await part('Overrides');
  await panel.getByLabel("Part of the page's URL").fill('*');
  await button(panel, 'Add override').click();
  await sees(panel, 'throws in the render');
  await check('overrides');
  assert.equal((await server.load('/')).status, 500);
});

test("the editor opens only the project's files, for a person; a read-only server still records", async (t) => {
  const box = sandbox(t);
  const opened = noteEditor(box);
  const [root, odd] = [box.path('project'), '-a b;$(c).ts'];
  mkdirSync(root);
  writeFileSync(join(root, odd), '');
  writeFileSync(box.path('outside.ts'), '');
  symlinkSync(box.path('outside.ts'), join(root, 'link.ts'));
  const server = await startServe(box, ['--root', root, '--read-only', '--no-auth']);
  const post = (route, body, more) =>
    send(`${server.url}api/panel/${route}`, {
      method: 'POST',
      body,
      headers: { ...server.auth, 'content-type': 'application/json', ...more },
    });
  const link = (await box.text('open', '--no-open')).trim().split('link=')[1];
  const person = { authorization: `Bearer ${(await post('sign-in', { link })).json.credential}` };

  assert.equal((await post('editor', { file: odd, line: 1 })).status, 403);
  for (const file of ['../outside.ts', box.path('outside.ts'), 'link.ts', 'missing.ts', '.', '']) {
    assert.match(
      (await post('editor', { file, line: 1 }, person)).json.error,
      /is not a file in the project/,
      file,
    );
  }
  assert.equal(opened(), false);
  await post('editor', { file: odd, line: 3 }, person);
  assert.deepEqual(await until('the editor', opened), ['--goto', `${join(root, odd)}:3`]);

  const offered = async (who) => {
    const { takesPage } = (await post('angular/offer', {}, who)).json;
    return ['list_components', 'record_change_detection', 'set_signal'].filter((tool) => tool in takesPage);
  };
  assert.deepEqual(await offered(person), ['list_components', 'record_change_detection']);
  assert.deepEqual(await offered(), ['list_components']);
});

test('in any graph, no two boxes overlap, and each stands right of what it reads', () => {
  let seed = 8;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  for (let round = 0; round < 200; round++) {
    const hasCycles = round % 4 === 0;
    const nodes = Array.from({ length: 1 + below(30) }, (_, at) => ({
      id: `s${at}`,
      reads: Array.from({ length: at && below(3) }, () => `s${below(hasCycles ? 40 : at)}`),
    }));
    const places = layOut(nodes, below(1500));
    for (const { id, reads } of nodes) {
      const { x, y } = places.get(id);
      const touching = [...places.values()].filter(
        (it) => Math.abs(it.x - x) < BOX.width && Math.abs(it.y - y) < BOX.height,
      );
      assert.equal(touching.length, 1);
      assert.ok(hasCycles || reads.every((source) => places.get(source).x < x));
    }
  }
});
