// Change detection, leaks, pipes, start-up and web vitals, on pages whose faults are planted.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { agentIn, built, filesOf, lineOf, listen, SHOP, WAYS } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

const line = (file, text) => lineOf(`src/app/perf/${file}.ts`, text);
const named = (rows, name) => rows.find((it) => it.name === name);
const rulesOf = ({ findings }) => findings.map((it) => `${it.rule} ${it.component ?? it.at}`);
const walk = (nodes) => nodes.flatMap((it) => [it, ...walk(it.children ?? [])]);

async function serve(box, { hasZone = false, script = '', configuration } = {}) {
  const folder = await built(configuration);
  const index = readFileSync(join(folder, 'index.html'), 'utf8');
  return listen(box, (request, response) => {
    if (request.url === '/node_modules/zone.js/fesm2015/zone.js') {
      response
        .writeHead(200, { 'content-type': 'text/javascript' })
        .end(readFileSync(join(SHOP, request.url)));
    } else if (hasZone && request.url.startsWith('/perf/')) {
      const zone = '<script src="/node_modules/zone.js/fesm2015/zone.js"></script>';
      response
        .writeHead(200, { 'content-type': 'text/html' })
        .end(index.replace('</head>', `${zone}<script>${script}</script></head>`));
    } else filesOf(folder)(request, response);
  });
}

test('a zoneless app in Oriel’s browser', async (t) => {
  const box = sandbox(t);
  const origin = await serve(box);
  const { call, act, refusal, client } = await agentIn(box);
  const open = (path) => call('open_page', { url: origin + path });

  await t.test('change detection', async () => {
    await open('/perf/board');
    const idle = await call('change_detection');
    assert.deepEqual([idle.recording, idle.cycles, idle.zoneless], [false, 0, true]);
    assert.match(idle.note, /record_change_detection/);
    assert.equal((await call('record_change_detection', { record: 'start' })).recording, true);
    for (let count = 0; count < 10; count++) await act('click', 'text=Next');

    const report = await call('change_detection');
    assert.deepEqual([report.cycles, report.slowCycles, report.dropped], [10, 10, 0]);
    const [chart] = report.slowestComponents;
    assert.deepEqual([chart.name, chart.checks, chart.changed], ['Chart', 10, 10]);
    assert.equal(chart.at, line('board', 'class Chart'));
    assert.ok(chart.selfMs >= 199, `${chart.selfMs}`);
    const legend = named(report.mostChecked, 'Legend');
    assert.deepEqual([legend.checks, legend.changed, named(report.mostChecked, 'Tags')], [10, 0, undefined]);
    const [hook] = report.callbacks;
    assert.deepEqual([hook.kind, hook.count, hook.at], ['ngOnChanges', 10, line('board', 'ngOnChanges')]);
    assert.equal(report.callbacks.find((it) => it.kind === 'listener').count, 10);

    const { cycle } = await call('change_detection', { cycle: report.recent[0].id });
    assert.deepEqual([cycle.cause, cycle.slow, cycle.checked], ['click listener', true, 5]);
    const board = named(named(cycle.tree, 'App').children, 'Board');
    const inside = board.children.map((it) => `${it.name} ${it.kind}`);
    assert.deepEqual(inside, ['Chart ngOnChanges', 'Chart component', 'Axis component']);
    assert.equal(board.children[1].children[0].name, 'Legend');
    assert.equal(board.id, (await call('inspect_component', { component: 'Board' })).id);
    assert.ok(board.ms >= 19.9 && walk(cycle.tree).every((it) => it.startMs + it.ms <= cycle.ms + 0.02));
    assert.match(await refusal('change_detection', { cycle: 9999 }), /not kept; the newest is/);

    const { traceEvents } = (await call('change_detection', { export: 'trace', cycle: cycle.id })).trace;
    const [whole, slice] = ['click listener', 'Chart.ngOnChanges'].map((name) => named(traceEvents, name));
    assert.ok(slice.ph === 'X' && slice.dur >= 19_900, JSON.stringify(slice));
    assert.ok(whole.ts <= slice.ts && slice.ts + slice.dur <= whole.ts + whole.dur);

    const diagnosis = await call('diagnose_change_detection');
    const [{ cause, count, at }] = diagnosis.causes;
    assert.deepEqual([cause, count, at], ['click listener', 10, line('board', '"next()"')]);
    const rules = rulesOf(diagnosis);
    for (const rule of [
      'slow-cycles Chart',
      'wasted-checks Legend',
      'input-mutated Tags',
      'input-recreated Axis',
    ])
      assert.ok(rules.includes(rule), `${rule} in ${rules}`);
    assert.ok(!rules.some((it) => /relies-on-zone|checks (Board|Chart)/.test(it)), `${rules}`);

    await act('click', 'text=Block');
    await act('wait', '#round', 'Round 100');
    const signal = (await call('diagnose_change_detection')).causes.find((it) => it.cause === 'signal');
    assert.equal(signal.at, line('board', 'round.set(100)'));
    const vitals = await until('the interaction', async () => {
      const answer = await call('web_vitals');
      return answer.slowInteractions.some((it) => it.handlersMs >= 249) && answer;
    });
    const blocked = vitals.slowInteractions.find((it) => it.element === 'button "Block"');
    assert.deepEqual([blocked.type, blocked.component.name], ['click', 'Board']);
    assert.ok(vitals.inp.value >= 248 && vitals.inp.rating !== 'good' && vitals.longTasks.blockingMs >= 199);
    assert.ok(vitals.ttfb.value < vitals.fcp.value && vitals.fcp.value <= vitals.lcp.value);
    assert.equal(vitals.cls.rating, 'good');

    await act('reload');
    const again = await call('change_detection', { limit: 50 });
    assert.deepEqual([again.recording, again.recent.at(-1).cause], [true, 'bootstrap']);
    assert.equal((await call('record_change_detection', { record: 'clear' })).cycles, 0);
    await call('record_change_detection', { record: 'stop' });
    await act('click', 'text=Next');
    const stopped = await call('change_detection');
    assert.deepEqual([stopped.cycles, stopped.recent[0].slow], [0, true]);
  });

  await t.test('a large cycle is bounded, and a large export is a file', async () => {
    await open('/grid?size=1000');
    await call('record_change_detection', { record: 'start' });
    await call('set_signal', { component: 'Grid', property: 'round', value: 1 });
    await act('wait', 'shop-grid', 'Cell 0: 1');
    const [cycle] = (await call('change_detection')).recent;
    assert.deepEqual([cycle.checked, cycle.changed], [999, 999]);
    const { file } = await call('change_detection', { export: 'trace' });
    const slices = JSON.parse(readFileSync(file)).traceEvents.filter((it) => it.ph === 'X');
    assert.ok(slices.length === 301 && cycle.omittedFrames >= 700 && named(slices, 'Grid'));
  });

  await t.test('start-up and leaks', async () => {
    await open('/perf/tidy');
    const { marks, slowestProviders } = await call('startup_timing', { limit: 50 });
    const order = ['firstByte', 'bootstrapStarted', 'rootCreated', 'firstRender', 'stable'];
    assert.deepEqual(
      Object.keys(marks).filter((it) => order.includes(it)),
      order,
    );
    const feed = named(slowestProviders, 'Feed');
    assert.ok(feed.ms >= 39.8 && feed.ms < marks.stable - marks.bootstrapStarted);
    assert.equal(feed.at, line('leaks', 'class Feed'));

    assert.match((await call('find_leaks')).skipped.subscriptions, /track_subscriptions/);
    await call('track_subscriptions', { action: 'start' });
    await act('reload');
    for (const to of ['ticker', 'tidy', 'ticker', 'tidy', 'listening', 'tidy'])
      await act('click', `text=To ${to}`);
    const leaks = await call('find_leaks');
    const retained = leaks.retained.map((it) => `${it.count} ${it.name}`);
    assert.deepEqual([leaks.collected, retained], [true, ['2 Ticker', '1 Listening']]);
    assert.match(named(leaks.retained, 'Listening').heldBy.join(), /onResize/);
    assert.doesNotMatch(JSON.stringify(leaks), /oriel/i);
    assert.deepEqual(
      leaks.subscriptions.map((it) => [it.component, it.at, it.open, it.outlived]),
      [
        ['Ticker', line('leaks', 'Math.round'), 2, 2],
        ['Ticker', line('leaks', '(first)'), 2, 2],
        [undefined, line('leaks', 'prices.subscribe()'), 1, 0],
        ['Tidy', line('leaks', 'price.set'), 1, 0],
      ],
    );
    assert.deepEqual(
      leaks.rootEffects.map((it) => [it.count, it.at]),
      [[2, line('leaks', 'feed.currency()')]],
    );
    assert.equal((await call('track_subscriptions', { action: 'stop' })).tracking, false);
  });

  await t.test('pipes', async () => {
    await open('/perf/prices');
    const live = async (name) => (await call('explain_pipe', { name })).live;
    assert.match((await live('sum')).skipped.calls, /record_pipes/);
    await call('record_pipes', { action: 'start' });
    await act('reload');
    for (let count = 0; count < 20; count++) await act('click', 'text=Add');
    const sum = await live('SumPipe');
    const [{ calls, instances, last }] = sum.pipes;
    assert.deepEqual([calls, instances, last.output], [1, 1, 25]);
    assert.deepEqual(rulesOf(sum), ['pipe-stale Prices']);
    const cheap = await live('cheap');
    assert.deepEqual([rulesOf(cheap), cheap.pipes[0].last.output], [['pipe-churn Prices'], [7]]);
    assert.deepEqual(rulesOf(await live('async')), ['async-duplicate Prices', 'async-resubscribes Prices']);
    await call('record_pipes', { action: 'stop' });
    await act('click', 'text=Add');
    assert.equal((await live('cheap')).pipes[0].calls, cheap.pipes[0].calls);
    assert.match(await refusal('explain_pipe', { name: 'sum', page: 'p0' }), /there is no page/);
  });

  await t.test('the prompt', async () => {
    const textOf = async (it) =>
      (await it.sdk.getPrompt({ name: 'performance-pass' })).messages[0].content.text;
    assert.match(await textOf(client), /1\. Call .*record_change_detection.*{"record":"start"}/);
    const readOnly = await textOf((await agentIn(box, { flags: ['--read-only'] })).client);
    assert.match(readOnly, /1\. Ask the person to start .* panel/);
    assert.doesNotMatch(readOnly, /record_change_detection|page_action/);
  });
});

test('a zone.js app in a person’s tab', async (t) => {
  const box = sandbox(t);
  const agent = await agentIn(box);
  const { call, act } = agent;
  const open = await WAYS['serve --app'](box, agent, await serve(box, { hasZone: true }));
  const { tab } = await open('/perf/board');
  await tab.evaluate(() => {
    const { animate } = Element.prototype;
    globalThis.seen = [];
    console.timeStamp = (name) => seen.push(name);
    Element.prototype.animate = function (...args) {
      seen.push(this.localName);
      return animate.apply(this, args);
    };
  });
  await call('record_change_detection', { record: 'start', flash: true, track: true });
  await act('click', 'text=Poll');
  await act('wait', '#round', 'polled');
  const diagnosis = await call('diagnose_change_detection', { limit: 50 });
  const [{ cause, count, idle, at }] = diagnosis.causes;
  assert.deepEqual(
    [diagnosis.zoneless, cause, count, at],
    [false, 'setInterval', 12, line('board', 'setInterval')],
  );
  assert.deepEqual(
    rulesOf(diagnosis).filter((it) => it.includes('zone')),
    ['relies-on-zone Board'],
  );
  assert.equal(idle, 11);
  const seen = await tab.evaluate(() => seen);
  assert.ok(
    ['shop-board', 'Board', 'setInterval'].every((it) => seen.includes(it)) && !seen.includes('shop-tags'),
  );

  // Reading starts no cycle.
  await Promise.all(['web_vitals', 'startup_timing', 'timeline', 'audit'].map((tool) => call(tool)));
  assert.equal((await call('change_detection')).cycles, diagnosis.cycles);

  await open('/perf/tidy');
  await call('track_subscriptions', { action: 'start' });
  for (const to of ['ticker', 'tidy']) await act('click', `text=To ${to}`);
  const leaks = await call('find_leaks', { component: 'tick' });
  assert.deepEqual(rulesOf(leaks), Array(2).fill('subscription-outlives-component Ticker'));
  assert.match(leaks.skipped.retained, /open_page/);

  const restless = await open('/perf/tidy');
  await restless.tab.evaluate(() => {
    const injector = ng.getInjector(document.querySelector('[ng-version]'));
    const { records } = ng.ɵgetInjectorResolutionPath(injector).find((it) => it.scopes?.has('root'));
    const zone = [...records.values()].find((it) => it?.value?.runOutsideAngular).value;
    zone.run(() => setTimeout(() => {}, 300_000));
  });
  const { stable, busyWith } = await act('wait', undefined, 0);
  assert.deepEqual([stable, busyWith], [false, 'timers']);
});

test('a production build has its cycles timed, and says what it lacks', async (t) => {
  const box = sandbox(t);
  const origin = await serve(box, { configuration: 'production' });
  const { call, act } = await agentIn(box);
  await call('open_page', { url: `${origin}/perf/board` });
  await call('record_change_detection', { record: 'start' });
  await act('click', 'text=Next');
  const { cycles, slowCycles, recent, note } = await call('change_detection');
  assert.deepEqual([cycles, slowCycles, recent[0].cause], [1, 1, 'click listener']);
  assert.match(note, /production build/);
  await call('open_page', { url: `${origin}/perf/listening` });
  await act('click', 'text=To tidy');
  const [leak] = (await call('find_leaks')).retained;
  assert.deepEqual([leak.name, leak.count], ['shop-listening', 1]);
  assert.match(leak.at, /perf\/leaks\.ts/);
});

test('the probe answers while the promises of zone.js are stalled', async (t) => {
  // What an error handler queues waits for the next task, and so does each later `then`. This one stalls again.
  const script = `
    const fail = () => void Promise.resolve().then(() => Promise.reject('lost'));
    Zone.root.fork({ name: 'app', onHandleError: fail }).run(() => addEventListener('keyup', fail));`;
  const box = sandbox(t);
  const { call, act } = await agentIn(box);
  await call('open_page', { url: `${await serve(box, { hasZone: true, script })}/perf/board` });
  await act('press', 'text=Next', 'a');
  await act('wait', undefined, 500);
  const { navigations } = await call('explain_navigation');
  assert.equal(navigations[0].url, '/perf/board');
});
