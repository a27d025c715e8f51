// The live tools against the example app, through both ways in.

import assert from 'node:assert/strict';
import { bothWays, lineOf } from './support/live.mjs';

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
      ' Catalog <shop-catalog> (routed)',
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
