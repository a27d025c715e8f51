// Every live tool that only reads, against `snapshot`: on a page of 5,000 components, and the form and store tools
// on pages that have those, at two sizes. The tools come from the registry, so a new one is timed without an edit
// here, unless it needs arguments. BENCH_SCENES picks some of `components`, `forms` and `stores`.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { textOf } from '../tests/support/clients.mjs';
import { agentIn, built, filesOf, listen, SHOP } from '../tests/support/live.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { STORE_SHOP } from '../tests/support/store-shop.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = 3 * Number(process.env.BENCH_ROUNDS ?? 5);
/** They are timed, and have no target: one runs all the others, one reads the heap, and one copies a whole store. */
const EXEMPT = ['audit', 'find_leaks', 'ngrx_export_session'];
const STORE_TOOL = /^(ngrx|redux|tanstack)_/;
/** For required arguments, by name. */
const VALUES = { component: 'Grid', condition: 'component', injector: 'Cell', url: '/grid', name: 'async' };
/** For tools that need one of several arguments. */
const MORE = {
  wait_for: { component: 'Cell' },
  highlight: { component: 'Cell' },
  screenshot_component: { component: 'Cell' },
  explain_injection: { token: 'Router' },
  read_provider_value: { token: 'Router' },
  audit: { axe: false },
  open_in_panel: { view: 'components' },
  explain_field: { path: 'rows.0.name' },
  ngrx_explain_change: { path: 'cart.lines' },
  tanstack_inspect_query: { id: 'q1' },
};

const isFormTool = ({ inputSchema }) => 'form' in inputSchema.properties && !inputSchema.properties.condition;
const products = (size) =>
  Array.from({ length: size }, (_, id) => ({ id, name: `Product ${id}`, price: id }));

/** In the store shop's page: a Redux store of that size, and a tenth as many queries. */
function fillStores(items) {
  const store = __REDUX_DEVTOOLS_EXTENSION__.connect({ name: 'Stock' });
  store.init({ items });
  for (const { id } of items.slice(0, 50)) store.send({ type: 'sold' }, { items: items.slice(id + 1) });
  const timer = setInterval(() => {
    const orders = document.querySelector('shop-orders');
    if (!orders) return;
    clearInterval(timer);
    const injectors = ng.ɵgetInjectorResolutionPath(ng.getInjector(orders));
    const client = injectors
      .flatMap((it) => [...(it.records?.values() ?? [])])
      .find((it) => it?.value?.setQueryData).value;
    for (const { id } of items.slice(0, items.length / 10))
      client.setQueryData(['product', id], items.slice(id, id + 10));
    orders.append('Filled');
  }, 10);
}

/** `open` returns the arguments of each variant in which the tools are timed. */
const SCENES = {
  components: {
    sizes: [5000],
    mayRefuse: true,
    has: (tool) => !isFormTool(tool) && !STORE_TOOL.test(tool.name),
    async open(box, { call, act }, size) {
      await call('open_page', { url: `${await listen(box, filesOf(await built()))}/grid?size=${size}` });
      // So that the recordings have something to give.
      await call('record_change_detection', { record: 'start' });
      await call('record_pipes', { action: 'start' });
      for (let round = 1; round <= 10; round++) {
        await call('set_signal', { component: 'Grid', property: 'round', value: round });
        await act('wait', 'shop-cell:first-of-type', `Cell 0: ${round}`);
      }
      return { '': {} };
    },
  },
  forms: {
    sizes: [100, 1000],
    has: isFormTool,
    async open(box, { call }, size) {
      await call('open_page', {
        url: `${await listen(box, filesOf(await built()))}/perf/survey?size=${size}`,
      });
      const values = Object.fromEntries(products(20).map(({ id, name }) => [`rows.${id}.city`, name]));
      for (const form of ['reactive', 'signals']) await call('fill_form', { form, values });
      return { ', reactive': { form: 'reactive' }, ', signals': { form: 'signals' } };
    },
  },
  stores: {
    sizes: [1000, 10_000],
    root: STORE_SHOP,
    has: ({ name }) => STORE_TOOL.test(name),
    async open(box, { call, act }, size) {
      const [files, items] = [await built('development', STORE_SHOP), JSON.stringify(products(size))];
      const index = `${readFileSync(join(files, 'index.html'), 'utf8')}<script>(${fillStores})(${items})</script>`;
      const origin = await listen(box, (request, response) => {
        if (request.url === '/orders') response.writeHead(200, { 'content-type': 'text/html' }).end(index);
        else if (/^\/api\/(products|orders)/.test(request.url))
          response.writeHead(200, { 'content-type': 'application/json' }).end(items);
        else filesOf(files)(request, response);
      });
      await call('open_page', { url: `${origin}/orders` });
      await act('wait', 'shop-orders', 'Filled');
      await call('ngrx_dispatch', { type: '[Catalog] Opened' });
      for (let id = 0; id < 50; id++) await call('ngrx_dispatch', { type: '[Cart] Add', payload: { id } });
      const { entries } = await call('ngrx_history', { path: 'products.items' });
      return { '': { seq: entries.at(-1).seq } };
    },
  },
};

/** The median of each tool, by its name and variant. */
const timeTools = ({ root = SHOP, has, open, mayRefuse }, size) =>
  withSandbox(async (box) => {
    const agent = await agentIn(box, { root, flags: ['--tools', 'all'] });
    const variants = await open(box, agent, size);
    const reads = (await agent.client.sdk.listTools()).tools
      .filter(
        (it) => it.inputSchema.properties?.page && (it.annotations.readOnlyHint || EXEMPT.includes(it.name)),
      )
      .filter(has);
    const runs = reads.flatMap(({ name, inputSchema }) =>
      Object.entries(variants).map(([variant, { form, seq }]) => {
        const required = (inputSchema.required ?? []).map((key) => [key, { ...VALUES, seq }[key]]);
        return {
          name,
          label: name + variant,
          args: { form, ...Object.fromEntries(required), ...MORE[name] },
        };
      }),
    );
    if (!reads.some(({ name }) => name === 'snapshot')) runs.push({ name: 'snapshot', label: 'snapshot' });
    // In turns, so that a slow minute falls on all alike.
    for (let round = 0; round < ROUNDS; round++) {
      for (const run of runs) {
        const began = performance.now();
        const result = await agent.client.callTool(run.name, run.args);
        run.times = [...(run.times ?? []), performance.now() - began];
        if (!result.isError) continue;
        // A tool that never ran, for want of arguments or of anything to read, has not been measured.
        assert(mayRefuse && !/Invalid arguments/.test(textOf(result)), `${run.label}: ${textOf(result)}`);
        if (!round)
          console.log(
            `${run.label} is timed as it refuses: ${textOf(result).replaceAll('\n', ' ').slice(0, 140)}`,
          );
      }
    }
    return Object.fromEntries(runs.map(({ label, times }) => [label, median(times)]));
  });

const targets = [];
for (const name of process.env.BENCH_SCENES?.split(',') ?? Object.keys(SCENES)) {
  const bySize = [];
  for (const size of SCENES[name].sizes) bySize.push(await timeTools(SCENES[name], size));
  const largest = bySize.at(-1);
  const labels = Object.keys(largest).sort((a, b) => largest[b] - largest[a]);
  const snapshots = (label) => largest[label] / largest.snapshot;
  printTable([
    [name, ...SCENES[name].sizes.map(String), 'snapshots'],
    ...labels.map((label) => [
      label,
      ...bySize.map((it) => figure(it[label], ' ms')),
      figure(snapshots(label), 'x'),
    ]),
  ]);
  targets.push(
    ...labels
      .filter((label) => !EXEMPT.includes(label))
      .filter((label, rank) => rank < 3 || snapshots(label) > 5)
      .map((label) => ({ name: `${name}: ${label}`, value: snapshots(label), unit: 'x', atMost: 5 })),
  );
}
printTargets(targets);
