// The live tools against the example app, through both ways in.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentIn, bothWays, built, filesOf, lineOf, listen, personsBrowser } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';

const CATALOG = 'src/app/catalog/catalog.ts';

bothWays('components can be listed, read, used and changed', async ({ open, call, act, refusal }) => {
  const { page, angular, build, stable } = await open('/');
  assert.match(angular, /^22\./);
  assert.deepEqual([build, stable], ['development', true]);
  assert.deepEqual(
    (await call('list_pages')).pages.map(({ id, title }) => [id, title]),
    [[page, 'Catalog']],
  );

  const tree = await call('list_components', { directiveHosts: false });
  assert.equal(tree.page, page);
  assert.deepEqual(
    tree.outline.map((line) => line.replace(/ c\d+/, '')),
    [
      'App <shop-root>',
      ' Catalog <shop-catalog> (route /)',
      ...Array(3).fill('  ProductCard <shop-product-card>'),
    ],
  );
  assert.equal((await call('list_components', { filter: '[routerlink]' })).outline.length, 4);

  const card = await call('inspect_component', { component: 'shop-product-card', depth: 2 });
  assert.deepEqual(card.inputs, { product: { name: 'Kettle', price: 30 } });
  assert.deepEqual(card.outputs, [{ name: 'added', listened: true }]);
  assert.equal(card.others.length, 2);
  const catalog = await call('inspect_component', { component: 'Catalog' });
  assert.equal(catalog.at, lineOf(CATALOG, 'class Catalog'));
  assert.deepEqual(
    catalog.services.map(({ service, from }) => [service, from.split(' ')[0]]),
    [
      ['Cart', 'Root'],
      ['Stock', 'shop-catalog'],
    ],
  );

  await act('click', 'role=button[name="Add Mug"]');
  assert.equal(
    (await call('inspect_component', { component: 'App', path: 'cart.items.0.name' })).value,
    'Mug',
  );
  await act('fill', 'label=Search', 'Tea');
  assert.equal((await call('list_components')).total, 3);
  await call('set_component_property', { component: 'Catalog', property: 'heading', value: 'Sale' });
  await act('wait', 'h1', 'Sale');
  assert.match(
    await refusal('set_component_property', { component: 'Catalog', property: 'search', value: '' }),
    /set_signal/,
  );
  assert.match(
    await refusal('set_component_property', { component: 'Catalog', property: 'cart', value: 1 }),
    /class/,
  );
  assert.match(await refusal('inspect_component', { component: 'Nope' }), /There are: App, Catalog/);
  assert.match(await refusal('list_components', { page: 'p0' }), new RegExp(`the pages are ${page}`));

  assert.equal((await act('reload')).page, page);
  assert.equal((await call('list_components')).total, 5);
});

bothWays('signals can be read, watched and set, in services too', async ({ open, call, act, refusal }) => {
  await open('/');
  const { nodes } = await call('inspect_signals', { component: 'Catalog' });
  const named = (name) => nodes.find((node) => node.name === name);
  assert.deepEqual(named('Catalog.shown').reads, [named('Catalog.search').id]);
  assert.equal(named('Catalog.shown').at, lineOf(CATALOG, 'readonly shown'));
  assert(named('<shop-catalog>').reads.includes(named('Catalog.shown').id));
  assert.equal(nodes.find(({ kind }) => kind === 'effect').at, lineOf(CATALOG, 'effect(()'));

  const names = (await call('inspect_signals')).nodes.map(({ name }) => name);
  assert(names.includes('Cart.total'));
  assert.doesNotMatch(names.join(), /RouterState|_queryParams/);

  await call('watch_signal', { node: 'Cart.items', stacks: true });
  await act('click', 'text=Add Mug');
  const [items] = (await call('inspect_signals', { node: 'Cart.items' })).nodes;
  assert.deepEqual(
    items.history.map(({ value }) => value),
    [[{ name: 'Mug', price: 7 }]],
  );
  assert(items.history[0].stack.some((frame) => frame.includes(lineOf('src/app/cart.ts', 'items.update'))));
  assert.equal((await call('list_console', { search: 'signal changed' })).total, 1);
  assert.deepEqual((await call('watch_signal', { watch: false })).watching, []);

  assert.equal(
    (await call('set_signal', { component: 'Cart', property: 'items.0.price', value: 9 })).value,
    9,
  );
  await call('set_signal', { component: 'Cart', property: 'items', value: [{ price: 1 }, { price: 2 }] });
  await act('wait', '#count', '2 in the cart');
  assert.match(
    await refusal('set_signal', { component: 'Cart', property: 'count', value: 1 }),
    /not writable/,
  );
  assert.match(
    await refusal('set_signal', { component: 'ProductCard', property: 'product' }),
    /3 components match/,
  );
});

bothWays('injectors can be listed, read and explained', async ({ open, call, refusal }) => {
  await open('/');
  const { injectors } = await call('inspect_providers');
  assert.match(injectors.find(({ name }) => name === 'Root').provides, /\bCart\b/);
  assert.equal(injectors.find(({ name }) => name === 'shop-catalog').provides, 'Stock');
  const [cart] = (await call('inspect_providers', { token: 'Cart' })).providedBy;
  assert.match(cart.heldBy, /^App c\d+, Catalog c\d+$/);
  assert.equal(cart.at, lineOf('src/app/cart.ts', 'class Cart'));
  assert.equal((await call('read_provider_value', { token: 'CURRENCY' })).value, 'EUR');
  assert.equal(
    (await call('read_provider_value', { token: 'Stock', path: 'products.1.name' })).value,
    'Teapot',
  );
  assert.match(await refusal('read_provider_value', { token: 'HttpClient' }), /creates no service/);

  const verdicts = async (args) =>
    (await call('explain_injection', { injector: 'ProductCard', ...args })).steps.map(
      ({ injector, verdict }) => `${injector.split(' ')[0]}: ${verdict}`,
    );
  assert.deepEqual((await verdicts({ token: 'Stock' })).slice(0, 3), [
    'shop-product-card: not provided',
    'shop-catalog: provides',
    'router-outlet: not asked',
  ]);
  assert.equal((await verdicts({ token: 'Stock', host: true }))[1], 'shop-catalog: hidden');
  assert((await verdicts({ token: 'Cart' })).includes('Root: provides'));
  const above = await call('explain_injection', { injector: 'App', token: 'Stock' });
  assert.match(above.outcome, /NG0201/);
  assert.match(above.providedOffThePath[0], /^shop-catalog/);
});

bothWays('blocks, highlights, waits and the snapshot', async ({ open, call, act, refusal }) => {
  await open('/');
  const [loop] = (await call('for_blocks')).blocks;
  assert.deepEqual(
    [loop.owner.name, loop.items, loop.track, loop.empty],
    ['Catalog', 3, 'expression', 'hidden'],
  );
  const [block] = (await call('defer_blocks')).blocks;
  assert.deepEqual([block.state, block.triggers], ['placeholder', ['on interaction']]);
  const wait = { condition: 'component', component: 'Reviews' };
  assert.match(await refusal('wait_for', { ...wait, timeoutMs: 50 }), /did not hold/);
  const [waited, loaded] = await Promise.all([
    call('wait_for', { ...wait, timeoutMs: 30_000 }),
    call('load_defer_block', { block: block.id }),
  ]);
  assert.deepEqual([waited.state[0].name, loaded.state], ['Reviews', 'complete']);
  const { component, box } = await call('highlight', { selector: 'shop-product-card' });
  assert.deepEqual([component.name, box.width], ['ProductCard', 200]);

  const digest = await call('snapshot');
  assert.deepEqual([digest.about.title, digest.components.total, digest.errors.total], ['Catalog', 6, 0]);
  assert.equal(digest.console.newest.at(-1).text, 'The shop is starting');
  assert.match(digest.skipped.stores, /no NgRx Store/);
  assert(JSON.stringify(await call('snapshot', { maxChars: 2000 })).length < 2600);

  await act('click', 'text=Account');
  await act('click', 'text=Sign in');
  const { state } = await call('wait_for', {
    condition: 'http-call',
    url: '/api/*e',
    after: waited.position,
  });
  assert.deepEqual([state[0].url, state[0].status], ['/api/me', 404]);
  assert.deepEqual((await call('clear_recordings', { target: 'http' })).erased, { http: 1 });
  assert.equal((await call('snapshot', { sections: ['http'] })).http.total, 0);
});

bothWays('answers lead to the line of each planted bug', async ({ open, call, act }) => {
  const banner = 'src/app/bugs/banner.ts';
  // In a person's tab the error may come before the first action, and so not be new to it.
  await open('/banner');
  assert.match((await call('list_errors')).errors[0].message, /NG0100/);
  const changed = await call('explain_error', { code: 'ng100' });
  assert.equal(changed.at, lineOf(banner, '[title]'));
  assert.deepEqual(changed.binding, { name: 'title', previous: 'loading', current: 'ready' });
  assert.deepEqual(changed.suspects.fieldsWithNewValue, ['status']);
  assert.equal(changed.suspects.lateHooks[0].at, lineOf(banner, 'ngAfterViewInit()'));

  const shipping = 'src/app/bugs/shipping.ts';
  const { newErrors } = await act('click', 'text=Shipping');
  const missing = await call('explain_error', { id: newErrors[0].id });
  assert.deepEqual([missing.ngCode, missing.at], ['NG0201', lineOf(shipping, 'inject(Rates)')]);
  assert.deepEqual([missing.missing.name, missing.missing.at], ['Rates', lineOf(shipping, 'class Rates')]);
  assert.equal((await call('list_errors', { code: 'NG0201' })).errors[0].source, 'handler');

  await open('/wishlist');
  await act('click', 'role=button[name="Wish"]');
  const frozen = (await call('inspect_signals')).nodes.filter(({ finding }) => finding);
  assert.deepEqual(
    frozen.map(({ at }) => at),
    [lineOf('src/app/bugs/wishlist.ts', 'computed(()')],
  );
});

bothWays('reading runs none of the app, and big state is reached by path', async ({ open, call }) => {
  await open('/lab');
  const read = async (path, more) =>
    (await call('inspect_component', { component: 'Lab', path, ...more })).value;
  const before = await read('runs');
  const lab = await call('inspect_component', { component: 'Lab', depth: 5 });
  for (const tool of ['snapshot', 'inspect_signals', 'inspect_providers', 'list_components'])
    await call(tool);
  assert.deepEqual(await read('runs'), { ...before, getter: 0, computed: 0 });
  assert.deepEqual(lab.getters, ['costly']);
  assert.deepEqual(lab.properties.ring, { name: 'ring', next: '[circular]' });
  assert.deepEqual(lab.properties.trap, { sprung: '[getter, not run]' });
  assert.deepEqual(lab.properties.rows.at(-1), { $more: 99_970 });
  assert.equal(await read('rows[99999].index'), 99_999);
  assert.equal(await read('prices.mug'), 7);
});

bothWays('secrets are in no answer', async ({ open, call, act, refusal, said, client }) => {
  const { page } = await open('/account');
  await act('fill', 'label=Password', 'plain-words-typed');
  await call('watch_signal', { node: 'apiKey' });
  await call('set_signal', { component: 'Account', property: 'apiKey', value: 'plain-words-set' });
  await act('click', 'text=Sign in');
  await refusal('page_action', { action: { type: 'wait', selector: 'p', value: 'other words' } });
  const account = await call('inspect_component', { component: 'Account', depth: 3 });
  assert.equal(account.properties.echo, 'You typed [redacted]');
  assert.deepEqual(account.properties.settings, { theme: 'dark', clientSecret: '[redacted]' });
  for (const path of ['typed', 'apiKey', 'settings.clientSecret', 'ticket']) {
    assert.equal((await call('inspect_component', { component: 'Account', path })).value, '[redacted]');
  }
  await act('click', 'text=Catalog');
  assert.match(JSON.stringify(await call('list_errors')), /\[redacted\] was refused/);
  assert.equal((await call('list_console', { search: 'plain-words' })).total, 0);
  await act('click', 'text=Account');
  for (const tool of ['snapshot', 'inspect_signals', 'explain_error', 'list_console']) await call(tool);
  const graph = await client.sdk.readResource({ uri: `oriel://pages/${page}/signal-graph` });
  assert.match(graph.contents[0].text, /Account\.apiKey/);
  assert.doesNotMatch([...said, graph.contents[0].text].join('\n'), /plain-words/);
});

bothWays(
  'a production build gives what it has, and says what it lacks',
  async ({ open, call }) => {
    assert.equal((await open('/')).build, 'production');
    const { total, note, kinds } = await call('list_components');
    assert.equal(total, 5);
    assert.match(note, /production build/);
    assert.deepEqual(kinds[1], { name: 'shop-catalog', at: lineOf(CATALOG, '@Component') });
    await call('set_signal', { component: 'shop-catalog', property: 'search', value: 'Mug' });
    await call('wait_for', { condition: 'component', component: 'shop-product-card' });
    await call('set_component_property', { component: 'shop-catalog', property: 'heading', value: 'Sale' });
    await call('page_action', { action: { type: 'wait', selector: 'h1', value: 'Sale' } });
    assert.equal((await call('for_blocks')).blocks[0].items, 1);
  },
  { configuration: 'production' },
);

bothWays('a screenshot shows the component, with secrets covered', async ({ box, open, client, act }) => {
  const viewer = await (await personsBrowser(box)).newPage();
  const pixels = async (args) => {
    const { content } = await client.callTool('screenshot_component', args);
    const { data } = content.find((it) => it.type === 'image') ?? assert.fail(content[0].text);
    return viewer.evaluate(async (png) => {
      const image = await createImageBitmap(new Blob([Uint8Array.from(atob(png), (it) => it.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(image.width, image.height).getContext('2d');
      canvas.drawImage(image, 0, 0);
      const all = new Uint32Array(canvas.getImageData(2, 2, image.width - 4, image.height - 4).data.buffer);
      const grey = all.filter((it) => it === 0xff808080 || it === 0xff7f7f7f).length;
      return { grey, size: [image.width, image.height], last: all.at(-1), colours: new Set(all).size };
    }, data);
  };
  await open('/');
  const card = await pixels({ component: 'ProductCard' });
  assert.deepEqual([card.size, card.last], [[200, 60], 0xff408000]);
  await act('click', 'text=Account');
  assert((await pixels({ selector: 'p' })).colours > 1);
  await act('fill', 'label=Password', 'plain-words');
  for (const selector of ['p', 'input']) assert.equal((await pixels({ selector })).colours, 1, selector);

  // Also in a custom element's shadow root.
  await open('/widgets');
  const plain = await pixels({ selector: 'kit-input' });
  await act('fill', 'label=Word', 'plain-words');
  await act('click', '[kind=password] button');
  await act('fill', 'label=Diary', 'dear diary');
  for (const selector of ['[kind=password]', '#diary'])
    assert((await pixels({ selector })).grey > plain.grey + 1000, selector);
});

bothWays('a reload in mid-call ends the call', async ({ open, act, refusal }) => {
  await open('/');
  const waiting = refusal('page_action', { action: { type: 'wait', selector: 'never', value: 60_000 } });
  await act('wait', undefined, 1000);
  await act('reload');
  assert.match(await waiting, /reloaded/);
});

test('resources show what they hold, and content outside the document is marked', async (t) => {
  const box = sandbox(t);
  const { call, act, refusal } = await agentIn(box);
  await call('open_page', { url: `${await listen(box, filesOf(await built()))}/feed` });
  const at = async (path) => (await call('inspect_component', { component: 'Feed', path })).value;
  const set = async (property, value) =>
    (await call('set_signal', { component: 'Feed', property, value })).value;

  const error = '[Error: the news is down]';
  const news = await at('news');
  assert.deepEqual([news.status, news.error, await at('news.error')], ['error', error, error]);
  const [node] = (await call('inspect_signals', { node: 'Feed.news.error' })).nodes;
  assert.deepEqual([node.value, node.finding], [error, undefined]);
  assert.doesNotMatch(JSON.stringify(await call('snapshot', { sections: ['signals'] })), /never run again/);

  assert.deepEqual(await set('reader', { name: 'Bob' }), { name: 'Bob' });
  assert.deepEqual(await set('reader.value', { name: 'Cy' }), { name: 'Cy' });
  assert.equal(await set('reader.value.name', 'Di'), 'Di');
  await act('wait', '#reader', 'Di');
  assert.deepEqual([await set('news', 'calm'), await at('news.error')], ['calm', '[undefined]']);
  assert.match(
    await refusal('set_component_property', { component: 'Feed', property: 'news' }),
    /use set_signal/,
  );

  const line = async () => (await call('list_components', { filter: 'Extra' })).outline.at(-1);
  const wait = { condition: 'component', component: 'Extra', timeoutMs: 50 };
  assert.match(await line(), /^ {2}Extra <shop-extra> c\d+ \(not in the document\)$/);
  assert.match(await refusal('wait_for', wait), /"notInDocument":true/);
  await call('wait_for', { ...wait, condition: 'component-gone' });
  await call('set_signal', { component: 'Fold', property: 'isOpen', value: true });
  await call('wait_for', { ...wait, timeoutMs: 5000 });
  assert.match(await line(), /c\d+$/);
});
