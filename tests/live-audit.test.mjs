// `audit` and `timeline`, which rest on every other inspector.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentIn, built, filesOf, lineOf, listen, WAYS } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { STORE_SHOP, serveStoreShop } from './support/store-shop.mjs';

const line = (text) => lineOf('src/app/perf/order.ts', text);
const ruled = (findings, rule) => findings.find((it) => it.rule === rule);

async function start(t, way) {
  const box = sandbox(t);
  const files = filesOf(await built());
  const origin = await listen(box, (request, response) => {
    response.setHeader('content-security-policy', "script-src 'self'");
    files(request, response);
  });
  const agent = await agentIn(box);
  const opened = await (await WAYS[way](box, agent, origin))('/perf/order');
  return { ...agent, ...opened, box };
}

test('an audit ranks every inspector’s findings, and compares; the timeline follows a click', async (t) => {
  const { call, act, refusal, said } = await start(t, 'open_page');
  await act('click', 'text=Check');
  assert.match(await refusal('audit', { session: 'after' }), /no baseline/);
  const before = await call('audit', { session: 'before', limit: 200 });
  const { findings } = before;
  const [first] = findings;
  assert.deepEqual([first.area, first.severity, first.at], ['errors', 'error', line('stock is unknown')]);
  const ranks = findings.map((it) => ['error', 'warning', 'info'].indexOf(it.severity));
  assert.deepEqual(ranks, ranks.toSorted());
  const unnamed = ruled(findings, 'button-name');
  assert.deepEqual([unnamed.area, unnamed.at], ['accessibility', line('class Order')]);
  assert.deepEqual(
    new Set(['forms', 'http', 'pipes', 'router']).difference(new Set(findings.map((it) => it.area))),
    new Set(),
  );
  assert.match(before.gaps.find((it) => it.area === 'change-detection').why, /record_change_detection/);
  for (const next of new Set(findings.map((it) => JSON.stringify(it.next))))
    await call(JSON.parse(next).tool, JSON.parse(next).arguments);

  // What was not looked for is not fixed.
  const partial = (await call('audit', { session: 'after', area: 'errors' })).comparison.counts;
  assert.deepEqual(partial, { fixed: 0, new: 0, remaining: 1, notRechecked: findings.length - 1 });
  await call('set_signal', { component: 'Order', property: 'iconLabel', value: 'Close' });
  await act('wait', '[aria-label=Close]');
  const { comparison } = await call('audit', { session: 'after', severity: 'error' });
  assert.deepEqual([comparison.fixed.map((it) => it.rule), comparison.new], [['button-name'], []]);
  assert.deepEqual(comparison.numbers.errors, { before: 1, after: 1 });
  assert.equal((await call('audit', { session: 'clear' })).cleared, 1);

  await act('fill', 'label=Password', 'hunter2-opensesame');
  await act('click', 'text=Order');
  await act('wait', '#round');
  const { events, explainWith, position } = await call('timeline', { inputs: 1 });
  const expected = [
    ['input', /^click button "Order"$/],
    ['form', /note changed/],
    ['http', /POST \/api\/orders/],
    ['error', /The order failed/],
    ['navigation', /\/perf\/board/],
    ['cycle', /slow change detection/],
  ];
  // Under load, any cycle may be slow.
  const story = events.filter((it, at) => it.kind !== 'cycle' || at === events.length - 1);
  assert.deepEqual(
    [...new Set(story.map((it) => it.kind))],
    expected.map(([kind]) => kind),
  );
  for (const [kind, what] of expected) assert.match(story.find((it) => it.kind === kind).what, what);
  assert.deepEqual(
    story.filter((it) => it.failed).map((it) => it.kind),
    ['http', 'error'],
  );
  const { id } = story.find((it) => it.kind === 'error');
  assert.equal((await call(explainWith.error, { id })).at, line('The order failed'));
  assert.equal((await call(explainWith.cycle, { cycle: story.at(-1).id })).cycle.ms, story.at(-1).ms);
  const typed = await call('timeline', { kinds: ['input'], limit: 2 });
  assert.deepEqual([typed.total, typed.events[0].what], [3, 'input input[password]']);
  assert.deepEqual((await call('timeline', { after: position })).events, []);
  assert.doesNotMatch(said.join(), /opensesame/);
});

test('axe-core reaches a person’s tab on demand alone, and never under read-only', async (t) => {
  const { call, tab, box } = await start(t, 'serve --app');
  const readOnly = await agentIn(box, { flags: ['--read-only'] });
  const { tools } = await readOnly.client.sdk.listTools();
  assert.equal(tools.find((it) => it.name === 'audit').annotations.readOnlyHint, true);
  const { findings, gaps } = await readOnly.call('audit');
  assert.ok(findings.length && !findings.some((it) => it.area === 'accessibility'));
  assert.match(gaps.find((it) => it.area === 'accessibility').why, /axe-core did not run/);
  assert.match(await readOnly.refusal('audit', { axe: true }), /read-only/);
  assert.equal(await tab.evaluate(() => '__orielAxe' in globalThis), false);

  await tab.evaluate(() => Object.assign(globalThis, { axe: 'the app’s' }) && 0);
  const audit = await call('audit', { area: 'accessibility' });
  assert.equal(ruled(audit.findings, 'label').at, line('class Order'));
  assert.equal(await tab.evaluate(() => globalThis.axe), 'the app’s');
});

test('the timeline has store actions', async (t) => {
  const box = sandbox(t);
  const { origin } = await serveStoreShop(box);
  const { call, act } = await agentIn(box, { root: STORE_SHOP });
  await call('open_page', { url: origin });
  await act('click', 'text=Add Kettle');
  const { events } = await call('timeline', { inputs: 1, kinds: ['input', 'store'] });
  assert.deepEqual(
    events.map((it) => it.what),
    ['click button "Add Kettle"', '[Cart] Add'],
  );
  assert.equal((await call('ngrx_history')).entries.at(-1).seq, events[1].id);
});
