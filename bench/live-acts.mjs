// The Angular tools that `live-tools` leaves out: those that act on a page, or take none. Each scene is a round of
// calls that leaves the app as it found it. An act waits until the app is stable, so most of its time is the app's.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { agentIn, built, filesOf, listen, NG_ENV, ng, SHOP } from '../tests/support/live.mjs';
import { NODE, ROOT } from '../tests/support/paths.mjs';
import { withSandbox } from '../tests/support/sandbox.mjs';
import { copyOf, serveApp } from '../tests/support/ssr.mjs';
import { STORE_SHOP } from '../tests/support/store-shop.mjs';
import { figure, median, printTable, printTargets } from './support/report.mjs';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
/** `live-tools` times the first. The second waits for a person. */
const ELSEWHERE = ['audit', 'pick_component'];
const ANALOG_SCANS = 'routes api_routes server_functions content prerender build nitro runtime_config';
const action = (type, selector) => ({ action: { type, selector } });

async function staticApp(box, project, api) {
  const files = filesOf(await built('development', project));
  const json = (response) => response.writeHead(200, { 'content-type': 'application/json' }).end(api);
  const isApi = ({ url }) => api && url.startsWith('/api/');
  const handle = (request, response) => (isApi(request) ? json(response) : files(request, response));
  return { root: project, origin: await listen(box, handle) };
}

const listening = (port) => ['--host', '127.0.0.1', '--port', port];

async function ssrApp(box) {
  const root = copyOf(box, join(ROOT, 'examples/ssr-shop'));
  const server = await serveApp(box, root, (port) => ng(root, 'serve', ...listening(port)));
  await server.process.waitFor(/generation complete/);
  return { root, origin: server.direct };
}

async function analogApp(box) {
  const root = copyOf(box, join(ROOT, 'examples/analog-shop'));
  const vite = [NODE, join(root, 'node_modules/vite/bin/vite.js')];
  const build = await box.run([...vite, 'build'], { cwd: root, env: NG_ENV });
  assert.equal(build.code, 0, build.stderr);
  const server = await serveApp(box, root, (port) => [...vite, ...listening(port)]);
  await server.load('/about');
  return { root, origin: server.direct };
}

const grid = (size) => ({
  path: `/grid?size=${size}`,
  start: (box) => staticApp(box, SHOP),
  async round(time, number) {
    await time('list_pages');
    await time('page_action', action('click', 'shop-cell:first-of-type button'));
    await time('watch_signal', { node: 'Grid.round' });
    await time('set_signal', { component: 'Grid', property: 'round', value: number });
    await time('record_change_detection', { record: 'start' });
    await time('record_change_detection', { record: 'stop' });
    for (const tool of ['track_subscriptions', 'record_pipes']) {
      for (const action of ['start', 'stop']) await time(tool, { action });
    }
    const { id } = await time('set_http_rule', { pattern: '/api/none', status: 503 });
    await time('list_http_rules');
    await time('remove_http_rule', { id });
    await time('record_guards', { on: true });
    await time('probe_route', { url: '/' });
    await time('navigate', { url: '/' });
    await time('follow_navigations');
    await time('check_accessibility');
    await time('set_component_property', { component: 'Catalog', property: 'heading', value: `${number}` });
    await time('load_defer_block', { block: (await time('defer_blocks')).blocks[0].id });
    await time('clear_recordings', { target: 'all' });
  },
});

const survey = (size) => ({
  path: `/perf/survey?size=${size}`,
  start: (box) => staticApp(box, SHOP),
  async round(time, number) {
    await time('fill_form', { form: 'reactive', values: { 'rows.0.city': `City ${number}` } });
    await time('run_form_action', { form: 'reactive', action: 'touch-all' });
  },
});

const SCENES = {
  '50 components': grid(50),
  '5,000 components': grid(5000),
  '100 fields': survey(100),
  '1,000 fields': survey(1000),
  stores: {
    path: '/orders',
    start: (box) => staticApp(box, STORE_SHOP, '[]'),
    async round(time) {
      const { entries } = await time('ngrx_dispatch', { type: '[Cart] Add', payload: { id: 1 } });
      await time('ngrx_restore', { seq: entries[0].seq });
      const { session } = await time('ngrx_export_session', { toFile: false });
      await time('ngrx_import_session', { session });
      await time('ngrx_inspect_entry', { seq: entries[0].seq });
      await time('ngrx_generate_test');
      await time('tanstack_run_query', { action: 'invalidate', id: 'q1' });
    },
  },
  SSR: {
    path: '/',
    start: ssrApp,
    async round(time) {
      for (const tool of ['list_ssr_requests', 'explain_ssr_request', 'list_server_errors']) await time(tool);
      const { id } = await time('set_ssr_override', { kind: 'client-render', pattern: '^/none' });
      await time('list_ssr_overrides');
      await time('remove_ssr_override', { id });
      await time('refetch_transfer_state');
    },
  },
  Analog: {
    path: '/about',
    start: analogApp,
    async round(time) {
      for (const kind of ANALOG_SCANS.split(' ')) await time(`analog_scan_${kind}`);
      await time('analog_scan_url', { url: '/products/1' });
      await time('analog_explain_render_modes');
      await time('analog_purge_nitro_cache', { confirm: true });
      await time('analog_inspect_render_mode', { path: '/about' });
      await time('analog_run_api', { path: '/api/orders' });
    },
  },
};

/** The median of each tool. */
const timeScene = ({ start, path, round }) =>
  withSandbox(async (box) => {
    const { root, origin } = await start(box);
    const { call } = await agentIn(box, { root, flags: ['--tools', 'all'] });
    const times = {};
    const time = async (tool, args) => {
      const began = performance.now();
      const answer = await call(tool, args);
      times[tool] = [...(times[tool] ?? []), performance.now() - began];
      return answer;
    };
    for (let number = 1; number <= ROUNDS; number++) {
      await time('open_page', { url: origin + path });
      await time('snapshot');
      await round(time, number);
      await call('page_action', action('close'));
    }
    return Object.entries(times).map(([tool, all]) => [tool, median(all)]);
  });

const rows = [];
for (const [name, scene] of Object.entries(SCENES)) {
  rows.push(...(await timeScene(scene)).map(([tool, ms]) => ({ name, tool, ms })));
}
printTable([
  ['scene', 'tool', 'median'],
  ...rows.map(({ name, tool, ms }) => [name, tool, figure(ms, ' ms')]),
]);

const timed = [...ELSEWHERE, ...rows.map(({ tool }) => tool)];
const isOurs = ({ group, tier, inputSchema }) =>
  !['traffic', 'apps', 'source'].includes(group) && (tier !== 'read' || !inputSchema.properties?.page);
const all = await withSandbox((box) => box.json('call'));
assert.deepEqual(
  all
    .filter(isOurs)
    .map(({ name }) => name)
    .filter((name) => !timed.includes(name)),
  [],
  'never timed',
);
const slowest = rows.filter(({ tool }) => tool !== 'open_page').reduce((a, b) => (b.ms > a.ms ? b : a));
printTargets([
  { name: `the slowest, ${slowest.tool} on ${slowest.name}`, value: slowest.ms, unit: ' ms', atMost: 1000 },
]);
