// The store and query tools, on a real app with NgRx Store, SignalStore, NGXS and TanStack Query.

import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { changesOf as changesBetween } from '../web/probe/src/collectors/stores/changes.ts';
import { agentIn, front, lineOf, personsBrowser } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { PRODUCTS, STORE_SHOP, serveStoreShop } from './support/store-shop.mjs';
import { until } from './support/until.mjs';

const at = (file, text) => lineOf(`src/app/${file}`, text, STORE_SHOP);
const typesOf = ({ entries }) => entries.map(({ type }) => type);
/** Each change as its path and the value after it. */
const changesOf = ({ changes }) => changes.map(({ path, after }) => [path.join('.'), after]);

async function shop(t, path, configuration) {
  const box = sandbox(t);
  const { origin, hits } = await serveStoreShop(box, configuration);
  const agent = await agentIn(box, { root: STORE_SHOP });
  const { page } = await agent.call('open_page', { url: origin + path });
  const click = async (...texts) => {
    for (const text of texts) await agent.act('click', `text=${text}`);
  };
  return { ...agent, box, origin, hits, page, click };
}

for (const path of ['/', '/?devtools']) {
  test(`NgRx Store is read, written and restored at ${path}`, async (t) => {
    const { call, act, click, refusal, said, client, page } = await shop(t, path);
    await click('Add Kettle', 'Add Mug', 'Add Kettle');
    const [store] = (await call('ngrx_inspect_store')).stores;
    assert.deepEqual(store.state.products, { items: PRODUCTS, status: 'loaded' });
    const quantity = { path: 'cart.lines[0].quantity' };
    assert.equal((await call('ngrx_inspect_store', quantity)).stores[0].value, 2);

    const history = await call('ngrx_history');
    assert.deepEqual(typesOf(history).slice(-5), [
      '[Catalog] Opened',
      '[Products] Loaded',
      ...Array(3).fill('[Cart] Add'),
    ]);
    const loaded = history.entries.at(-4);
    assert.deepEqual(
      [loaded.effect, loaded.at],
      ['loadProducts', at('catalog/products.effects.ts', 'loaded({')],
    );
    const [kettle, , again] = history.entries.slice(-3);
    assert.deepEqual(
      [again.payload, again.at, again.changes],
      [
        { id: 1 },
        at('catalog/catalog.ts', 'CartActions.add'),
        [{ op: 'replace', path: ['cart', 'lines', 0, 'quantity'], before: 1, after: 2 }],
      ],
    );
    const writers = (await call('ngrx_explain_change', quantity)).entries;
    assert.deepEqual(
      writers.map(({ seq }) => seq),
      [again.seq, kettle.seq],
    );
    assert.deepEqual(writers[0].reducers, [at('catalog/cart.state.ts', 'cartReducer =')]);
    assert.match(await refusal('ngrx_explain_change', { path: 'cart.line' }), /There are: lines/);

    const [removal] = (await call('ngrx_dispatch', { type: '[Cart] Remove', payload: { id: 1 } })).entries;
    assert.deepEqual(removal.changes, [
      { op: 'remove', path: ['cart', 'lines', 0], before: { id: 1, quantity: 2 } },
    ]);
    await call('ngrx_dispatch', { seq: kettle.seq });
    await act('wait', '#count', '2 in the cart');
    assert.deepEqual(typesOf(await call('ngrx_dispatch', { type: '[Catalog] Opened' })), [
      '[Catalog] Opened',
      '[Products] Loaded',
    ]);
    const account = { email: 'ann@example.com', password: 'tulip-92' };
    await call('ngrx_dispatch', { type: '[Cart] Sign In', payload: account });
    await call('ngrx_dispatch', { type: '[Cart] Sign In', payload: { ...account, password: 'tulip-93' } });
    await call('ngrx_inspect_store', { path: 'cart.account.password' });
    const signIn = (email) => call('ngrx_dispatch', { type: '[Cart] Sign In', payload: { email } });
    await signIn({ 'ann@example.com': 1, 'api.key': 'tulip-95' });
    await signIn({ 'ann@example.com': 2, 'api.key': 'tulip-96' });
    const quoted = async (key) =>
      (await call('ngrx_inspect_store', { path: `cart.account.email[${key}]` })).stores[0].value;
    assert.deepEqual(
      [await quoted('"ann@example.com"'), await quoted("'ann@example.com'"), await quoted('"api.key"')],
      [2, 2, '[redacted]'],
    );
    await call('ngrx_dispatch', { type: '[Auth] Refresh Token Success', payload: 'tulip-94' });
    const queryParams = { code: 'tulip4f9Kx2Lm8Qp7Zr3Tv6Wb1', tab: 'all' };
    const [routed] = (await call('ngrx_dispatch', { type: '[App] Routed', payload: { queryParams } }))
      .entries;
    assert.deepEqual(routed.payload.queryParams, { code: '[redacted]', tab: 'all' });

    // The route registers a feature, which a state from before it lacks.
    await click('Orders', 'Catalog');
    await call('ngrx_restore', { seq: again.seq });
    await act('wait', '#count', '3 in the cart');
    assert.deepEqual((await call('ngrx_inspect_store', { path: 'visits' })).stores[0].value, { count: 1 });
    await call('ngrx_restore', { seq: kettle.seq });
    await call('ngrx_dispatch', { type: '[Drawer] Closed' });
    await call('ngrx_restore', { latest: true });
    await act('wait', '#count', '2 in the cart');
    assert.match(await refusal('ngrx_restore', { seq: 999 }), /no entry 999/);

    const { state, entry } = await call('ngrx_inspect_entry', { seq: removal.seq });
    assert.deepEqual([entry.type, state.cart], ['[Cart] Remove', { lines: [{ id: 2, quantity: 1 }] }]);
    const { file } = await call('ngrx_export_session', { toFile: true });
    said.push(readFileSync(file, 'utf8'));
    const { session, entries } = await call('ngrx_import_session', { session: said.at(-1) });
    const now = (await call('ngrx_inspect_store')).stores[0].state;
    const { contents } = await client.sdk.readResource({ uri: `oriel://pages/${page}/ngrx-store` });
    assert.deepEqual(JSON.parse(contents[0].text).stores[0].state, now);
    assert.equal((await call('snapshot', { sections: ['stores'] })).stores.at(0).last, '@oriel/restore');

    await act('close');
    assert.deepEqual((await call('ngrx_inspect_entry', { session, seq: entries.at(-1).seq })).state, now);
    const { spec, saveAs } = await call('ngrx_generate_test', { session: file, from: again.seq });
    assert.equal(saveAs, 'src/app/catalog/cart.state.replay.spec.ts');
    for (const line of [
      'import { cartReducer } from "./cart.state";',
      'import { visitsFeature } from "../orders/visits.state";',
      'const reduce = productsFeature.reducer as',
      'state = { lines: [{ id: 1, quantity: 1 }, { id: 2, quantity: 1 }] };\n' +
        '    state = reduce(state, { type: "[Cart] Add", id: 1 });\n' +
        '    expect(state).toEqual({ lines: [{ id: 1, quantity: 2 }, { id: 2, quantity: 1 }] });',
    ]) {
      assert(spec.includes(line), `${line} is not in ${spec}`);
    }
    assert.doesNotMatch(said.join(), /tulip/);

    const damaged = { ...JSON.parse(readFileSync(file, 'utf8')), state: [] };
    assert.match(await refusal('ngrx_import_session', { session: damaged }), /the state before it lacks/);
    assert.match(
      await refusal('ngrx_import_session', { session: '{"a":1}' }),
      /not from ngrx_export_session/,
    );
    assert.match(await refusal('ngrx_import_session', { session: '../../package.json' }), /in the project/);
  });
}

for (const configuration of ['development', 'production']) {
  test(`signal stores are named, recorded and restored in a ${configuration} build`, async (t) => {
    const { call, act, click, refusal } = await shop(t, '/basket', configuration);
    await click('Put kettle', 'Put mug', 'Use coupon', 'Help', 'Save');
    const basket = async () => (await call('ngrx_inspect_store', { store: 'BasketStore' })).stores[0];
    await until('the save', async () => (await basket()).state.saves);
    const { state, computed, entities, methods, scope, at: place } = await basket();
    assert.deepEqual(
      [state.ids, computed.total, entities, methods[0], scope, place],
      [
        [1, 2],
        38,
        [{ collection: 'entityMap', count: 2 }],
        { name: 'put', calls: 2 },
        'Root',
        at('basket/basket.store.ts', 'BasketStore ='),
      ],
    );

    const entries = (await call('ngrx_history')).entries.filter(({ store }) => store !== 'store');
    assert.deepEqual(
      entries.map((entry) => [entry.storeName, entry.type, changesOf(entry)]),
      [
        ['WrappingStore', 'choose', [['paper', 'brown']]],
        ...PRODUCTS.map((product, index) => [
          'BasketStore',
          'put',
          [
            [`entityMap.${product.id}`, product],
            [`ids.${index}`, product.id],
          ],
        ]),
        ['BasketStore', '[Basket] Coupon Entered', [['coupon', 'SPRING']]],
        ['Basket.view', 'patchState', [['isHelpOpen', true]]],
        ['BasketStore', 'save', [['isSaving', true]]],
        [
          'BasketStore',
          'patchState',
          [
            ['isSaving', false],
            ['saves', 1],
          ],
        ],
      ],
    );
    const [saved] = (await call('ngrx_explain_change', { path: 'saves' })).entries;
    if (configuration === 'development')
      assert.equal(saved.at, at('basket/basket.store.ts', 'isSaving: false, saves: s'));

    const { spec } = await call('ngrx_generate_test', { store: 'BasketStore' });
    assert.match(
      spec,
      /store\.put\(\{ id: 2, name: "Mug", price: 8 \}\);[^;]+;\s+expect\(read\("ids"\)\)\.toEqual\(\[1, 2\]\)/,
    );

    await call('ngrx_restore', { seq: entries[1].seq });
    await act('wait', '#total', 'Total 30');
    await call('ngrx_restore', { latest: true });
    await act('wait', '#total', 'Total 38');
    const coupon = { type: '[Basket] Coupon Entered', payload: 'FALL', event: true };
    assert.deepEqual(changesOf((await call('ngrx_dispatch', coupon)).entries[0]), [['coupon', 'FALL']]);

    await click('Catalog');
    assert.deepEqual(typesOf(await call('ngrx_history', { store: 'WrappingStore' })), ['choose']);
    assert.match(await refusal('ngrx_restore', { seq: entries[0].seq }), /still exists/);
  });
}

test('TanStack queries and an NGXS store', async (t) => {
  const { call, act, click, refusal, hits } = await shop(t, '/orders');
  await click('Cancel order', 'Dark theme');
  const { queries, mutations } = await call('tanstack_list_queries');
  assert.deepEqual(
    queries.map(({ key, status, stale, observers, error }) => [key, status, stale, observers, error]),
    [
      [['orders', { page: 1 }], 'success', false, 1, undefined],
      [['invoice', 7], 'error', true, 1, '[Error: /api/missing answered 404]'],
    ],
  );
  assert.equal((await call('tanstack_list_queries', { status: 'error', search: 'INV' })).total, 1);
  assert.deepEqual((await call('tanstack_inspect_query', { id: mutations[0].id })).variables, { order: 7 });
  const { data, staleTime } = await call('tanstack_inspect_query', { key: 'orders' });
  assert.deepEqual([data, staleTime], [{ served: 1 }, 600_000]);

  await call('tanstack_run_query', { action: 'invalidate', key: ['orders', { page: 1 }] });
  await act('wait', '#served', 'Served 2');
  assert.match(
    await refusal('tanstack_run_query', { action: 'refetch', key: ['order'] }),
    /no query matches/,
  );
  await click('Basket');
  const [unwatched] = (await call('tanstack_run_query', { action: 'invalidate', key: '["orders"]' })).queries;
  assert.deepEqual([unwatched.stale, unwatched.fetched, hits['/api/orders']], [true, false, 2]);
  await call('tanstack_run_query', { action: 'refetch', id: unwatched.id });
  assert.equal((await call('tanstack_inspect_query', { id: unwatched.id, path: 'served' })).value, 3);
  assert.equal((await call('snapshot', { sections: ['queries'] })).queries.total, 3);

  const { stores, entries } = await call('redux_inspect_stores');
  assert.deepEqual(
    [stores.length, stores[0].name, stores[0].state],
    [1, 'NGXS', { theme: { name: 'dark' } }],
  );
  assert.deepEqual(
    [entries.at(-1).type, changesOf(entries.at(-1))],
    ['[Theme] Set', [['theme.name', 'dark']]],
  );
});

test('the Redux DevTools extension still gets every call, and Redux itself is recorded', async (t) => {
  const box = sandbox(t);
  const { origin } = await serveStoreShop(box);
  const [{ app }, browser] = await Promise.all([front(box, origin, STORE_SHOP), personsBrowser(box)]);
  const { call } = await agentIn(box, { root: STORE_SHOP });
  const tab = await browser.newPage();
  await tab.addInitScript(() => {
    window.sent = [];
    window.__REDUX_DEVTOOLS_EXTENSION__ = () => (create) => create;
    window.__REDUX_DEVTOOLS_EXTENSION__.connect = ({ name }) => ({
      init() {},
      subscribe() {},
      send: (action) => window.sent.push(`${name}: ${action.action?.type ?? action.type}`),
    });
  });
  await tab.goto(`${app}/orders?devtools`);
  await tab.getByText('Dark theme').click();
  const sent = await tab.evaluate(() => window.sent);
  assert(
    sent.includes('NgRx Store DevTools: [Orders] Visited') && sent.includes('NGXS: [Theme] Set'),
    `${sent}`,
  );

  const redux = readFileSync(join(STORE_SHOP, 'node_modules/redux/dist/redux.browser.mjs'), 'utf8');
  await tab.evaluate(async (source) => {
    const { createStore, applyMiddleware } = await import(
      URL.createObjectURL(new Blob([source], { type: 'text/javascript' }))
    );
    const count = (state = { n: 0 }, { type }) => (type === 'up' ? { n: state.n + 1 } : state);
    const twice = () => (next) => (action) => [next(action), next(action)];
    createStore(count, window.__REDUX_DEVTOOLS_EXTENSION__({ name: 'Plain' })).dispatch({ type: 'up' });
    const compose = window.__REDUX_DEVTOOLS_EXTENSION_COMPOSE__({ name: 'Composed' });
    createStore(count, compose(applyMiddleware(twice))).dispatch({ type: 'up' });
  }, redux);
  await until('the tab', async () => (await call('list_pages', { idsOnly: true })).pages.length);
  assert.deepEqual(
    (await call('redux_inspect_stores')).stores.map(({ name, state }) => [name, state]),
    [
      ['NGXS', { theme: { name: 'dark' } }],
      ['Plain', { n: 1 }],
      ['Composed', { n: 2 }],
    ],
  );
});

test("a library's tools are listed only where it is used", async (t) => {
  const box = sandbox(t);
  const listed = async (options) => {
    const tools = await (await agentIn(box, options)).client.listTools();
    return tools.filter(({ name }) => /^(ngrx_(?!scan)|redux_|tanstack_)/.test(name));
  };
  assert.deepEqual(await listed({}), []);
  const tools = await listed({ root: STORE_SHOP });
  assert.equal(tools.length, 5);
  assert(JSON.stringify(tools).length <= 2560, `${JSON.stringify(tools).length} bytes`);
});

test('a spec gives each reducer below combineReducers its own state', async (t) => {
  const box = sandbox(t);
  const root = box.path('app');
  const reducer = (state, ...actions) => `import { createReducer, on } from '@ngrx/store';
import { Auth } from './actions';
export const reducer = createReducer(${state}, ${actions.map((it) => `on(Auth.${it}, (state) => state)`)});`;
  const files = {
    'package.json': '{"dependencies":{"@angular/core":"22.0.0","@ngrx/store":"22.0.0"}}',
    'src/actions.ts': `import { createActionGroup, emptyProps } from '@ngrx/store';
export const Auth = createActionGroup({ source: 'Auth', events: { Login: emptyProps(), Done: emptyProps() } });`,
    'src/form.ts': reducer('{ pending: false }', 'login', 'done'),
    'src/visits.ts': reducer('adapter.getInitialState()', 'done'),
    'src/who.ts': reducer('{ user: null }', 'done'),
  };
  mkdirSync(join(root, 'src'), { recursive: true });
  for (const [file, text] of Object.entries(files)) writeFileSync(join(root, file), text);
  const set = (path, after) => ({ op: 'replace', path: path.split('.'), after });
  const entries = [
    ['[Auth] Login', set('auth.page.pending', true)],
    [
      '[Auth] Done',
      set('auth.page.pending', false),
      set('auth.status.user', 'ann'),
      set('auth.visits.user', 1),
    ],
    ['@ngrx/router-store/navigation', set('router.url', '/home')],
  ].map(([type, ...changes], index) => ({ seq: index + 1, kind: 'action', type, changes }));
  const state = {
    auth: { page: { pending: false }, status: { user: null }, visits: { user: 0 } },
    router: { url: '/' },
  };
  const { call } = await agentIn(box, { root });
  const store = { name: 'Store', kind: 'store' };
  const { session } = await call('ngrx_import_session', {
    session: { format: 'oriel-store-session', version: 1, store, state, entries },
  });
  const { spec, notes } = await call('ngrx_generate_test', { session });
  assert.deepEqual(notes, []);
  assert.match(spec, /\{ reducer as reducer1 \} from "\.\/who"/);
  assert.match(spec, /\{ reducer as reducer2 \} from "\.\/visits"/);
  assert.match(spec, /auth\.page".*\n.*= reducer as.*\n.*\n +state = \{ pending: false \};/);
  assert.match(spec, /auth\.status".*\n.*= reducer1 as.*\n.*\n +state = \{ user: null \};/);
});

test("the probe's changes, applied by Oriel, give each state of a random history", async (t) => {
  let seed = 7;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const fresh = () => [below(3), null, 'a', [], {}, [1, 1, { b: [] }], { a: 1, 'b.c': [2] }][below(7)];
  const edited = (value, depth = 0) => {
    if (Object(value) !== value || (depth && !below(8))) return fresh();
    if (!Array.isArray(value)) {
      const key = ['a', 'b.c', '0'][below(3)];
      const { [key]: old, ...rest } = value;
      return below(6) ? { ...rest, [key]: edited(old, depth + 1) } : rest;
    }
    const index = below(value.length + 1);
    return value.toSpliced(
      index,
      below(3),
      ...Array.from({ length: below(4) }, () => edited(value[index], depth + 1)),
    );
  };
  const states = [{}];
  const entries = Array.from({ length: 300 }, (_, index) => {
    states.push(edited(states[index]));
    return {
      seq: index + 1,
      kind: 'action',
      type: 'edit',
      changes: [...changesBetween(...states.slice(index))],
    };
  });
  const { call } = await agentIn(sandbox(t), { root: STORE_SHOP });
  const store = { name: 'Store', kind: 'store' };
  const { session } = await call('ngrx_import_session', {
    session: { format: 'oriel-store-session', version: 1, store, state: {}, entries },
  });
  for (let seq = 5; seq <= entries.length; seq += 5) {
    assert.deepEqual((await call('ngrx_inspect_entry', { session, seq })).state, states[seq]);
  }
});
