// The live tools on a page that is built on libraries: the app's own part comes first, and gets the blame.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { agentIn, built, filesOf, lineOf, listen, WAYS } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';

const line = (code) => lineOf('src/app/lab/vendor.ts', code);

test('a page that is built on libraries', async (t) => {
  const box = sandbox(t);
  const origin = await listen(box, filesOf(await built()));
  writeFileSync(
    box.path('config.json'),
    '{ "lint": { "rules": { "subscription-outlives-component": false } } }',
  );
  const { call, act } = await agentIn(box, { flags: ['--config', box.path('config.json')] });
  await call('open_page', { url: `${origin}/vendor` });

  await t.test('lists have the app’s own components and signals first', async () => {
    const { outline, leftOut } = await call('list_components');
    assert.deepEqual(
      outline.map((it) => it.split(' <')[0]),
      ['App', ' Vendor', '  Badge'],
    );
    assert.equal((await call('list_components', { libraries: true })).outline.length, 3 + leftOut);
    assert.equal((await call('list_components', { filter: 'kit-chip' })).outline.length, 42);
    const { components, signals, forms } = await call('snapshot');
    assert.equal(components.kinds.at(-1).name, 'KitChip');
    assert.doesNotMatch(JSON.stringify([signals, await call('inspect_signals')]), /KitChip/);
    assert.equal((await call('inspect_signals', { component: 'KitChip' })).nodes[0].name, 'KitChip.inner');
    assert.deepEqual(
      forms.forms.map(({ id }) => id),
      ['Vendor.form'],
    );
    const { injectors } = await call('inspect_providers');
    assert.ok(injectors.length < 15 && injectors.some(({ alike }) => alike === 41));
    assert.match((await call('inspect_providers', { token: 'car' })).note, /Similar names: .*\bCart\b/);
  });

  await t.test('a value opens subjects, and not services', async () => {
    const { properties } = await call('inspect_component', { component: 'Vendor', depth: 2 });
    assert.deepEqual(properties.roles$, { _value: { admin: true } });
    const { value } = await call('inspect_component', { component: 'Vendor', path: 'links', depth: 5 });
    assert.match(value.router.$collapsed, /^Router\(/);
    const router = await call('inspect_component', { component: 'Vendor', path: 'links.router' });
    assert.equal(router.value.navigated, true);
  });

  await t.test('a second instance of a root service, and a broken image, are named', async () => {
    assert.match((await call('inspect_component', { component: 'Badge' })).services[0].shadows, /^Root/);
    assert.equal((await call('inspect_component', { component: 'App' })).services[0].shadows, undefined);
    const { steps, providedBy } = await call('explain_injection', { injector: 'Badge', token: 'Cart' });
    assert.deepEqual([providedBy[0].name, providedBy[0].at], ['Badge', line('class Badge')]);
    assert.match(steps.find(({ verdict }) => verdict === 'shadowed').injector, /^Root/);
    assert.deepEqual((await call('list_errors')).brokenImages, [
      { src: '/api/avatar.png', component: 'Badge', at: line('class Badge') },
    ]);
  });

  await t.test('a group’s validator, a button’s handler and an interceptor’s error', async () => {
    const [group, again] = (await call('explain_invalid_forms')).forms[0].failing;
    assert.equal(group.errors[0].attachedAt, line('validators: same'));
    assert.equal(again.errors[0].origin, 'validator');
    assert.equal((await call('explain_submit')).handler, 'click');
    await act('click', 'text=Send');
    const [{ status, flags, id }] = (await call('list_http_calls', { failed: true })).calls;
    assert.deepEqual([status, flags], [422, ['intercepted']]);
    const error = await call('explain_error');
    assert.deepEqual([error.at, error.call], [line('http.post'), id]);
  });

  await t.test('an audit blames the app’s template, and lists a rule’s first findings', async () => {
    const { findings, total } = await call('audit', { limit: 200 });
    const ruled = (rule) => findings.filter((it) => it.rule === rule);
    assert.equal(ruled('button-name')[0].at, line('class Vendor'));
    assert.equal(ruled('broken-image')[0].at, line('class Badge'));
    assert.deepEqual(ruled('submission-error'), []);
    const [hint, ...others] = ruled('missing-autocomplete');
    assert.deepEqual([hint.more, others], [1, []]);
    assert.equal(
      findings.reduce((sum, { more = 0 }) => sum + 1 + more, 0),
      total,
    );
  });

  await t.test('a guard that navigates after an await is named, with its route’s data', async () => {
    const { decidedBy, reason, routeData } = await call('navigate', { url: '/vendor/admin' });
    assert.deepEqual([decidedBy.at, routeData], [line('function roleGuard'), { role: 'Admin' }]);
    assert.match(reason, /roleGuard.* returned false, and the app went to \/vendor instead/);
  });

  await t.test('one leak is one finding', async () => {
    await call('navigate', { url: '/', waitFor: 'stable' });
    const { findings, retained } = await call('find_leaks');
    assert.deepEqual(
      findings.map((it) => it.component),
      ['Vendor'],
    );
    assert.ok(retained[0].alsoHolds > 0);
  });

  await t.test('config switches a performance rule off', async () => {
    await call('track_subscriptions', { action: 'start' });
    for (const url of ['/perf/ticker', '/perf/tidy']) await call('navigate', { url, waitFor: 'stable' });
    const { findings, subscriptions } = await call('find_leaks', { component: 'Ticker' });
    assert.equal(subscriptions[0].outlived, 1);
    assert.deepEqual(
      findings.map((it) => it.rule),
      ['destroyed-component-retained'],
    );
  });
});

test('a signal in an input, an absent token and a data: URL are shown for what they are', async (t) => {
  const box = sandbox(t);
  const { call, refusal } = await agentIn(box);
  const origin = await listen(box, filesOf(await built()));
  await call('open_page', { url: `${origin}/widgets` });
  assert.deepEqual((await call('inspect_component', { component: 'Mood' })).inputs, { source: 'calm' });
  const at = async (path) => (await call('inspect_component', { component: 'Widgets', path })).value;
  assert.deepEqual(
    [await at('session'), await at('session.accessToken')],
    [{ accessToken: '[undefined]' }, '[undefined]'],
  );
  assert.match(
    JSON.stringify(await call('inspect_signals', { component: 'Widgets' })),
    /"accessToken":"\[undefined]"/,
  );
  await call('fill_form', { values: { town: 'Unawaited' }, submit: true, confirm: true });
  assert.equal((await call('snapshot')).http.newest[0].url, 'data:text/plain,…');
  assert.equal((await call('timeline', { kinds: ['http'] })).events[0].what, 'GET data:text/plain,… 200');
  assert((await refusal('list_ssr_requests')).includes(`--app ${origin} --`));
});

for (const [way, enter] of Object.entries(WAYS)) {
  test(`controls as libraries build them, through ${way}`, async (t) => {
    const box = sandbox(t);
    const files = filesOf(await built());
    const origin = await listen(box, async (request, response) => {
      if (request.url !== '/graphql') return files(request, response);
      const reply = (await text(request)).includes('{ b }')
        ? { errors: [{ message: 'no b' }] }
        : { data: { errors: [] } };
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
    });
    const agent = await agentIn(box);
    const { call, act } = agent;
    await (await enter(box, agent, origin))('/kit');
    const payload = async () => (await call('inspect_form_payload')).value;

    await t.test('a code in boxes is secret as a whole, and its digits are not', async () => {
      await act('type', 'kit-code input', '8642');
      const { properties } = await call('inspect_component', { component: 'KitCode', depth: 2 });
      assert.deepEqual([properties.digits, properties.whole], ['[redacted]', '[redacted]']);
      assert.equal(
        (await call('inspect_component', { component: 'KitCode', path: 'digits.1' })).value,
        '[redacted]',
      );
      await call('fill_form', { values: { floor: '4' } });
      assert.partialDeepStrictEqual(await payload(), { otp: '[redacted]', floor: '4' });
    });

    await t.test('a picker takes a label, and a value that is not kept is named', async () => {
      const answer = await call('fill_form', { values: { city: 'Oslo', day: '2024-03-05' } });
      assert.deepEqual([answer.setDirectly, answer.stillEmpty], [['city'], ['day']]);
      await act('type', 'label=Day', '2024-03-06');
      assert.partialDeepStrictEqual(await payload(), { city: 2, day: '2024-03-06' });
      const { source, notReplayed } = await call('export_form', { format: 'playwright' });
      assert.match(source, /pressSequentially\("2024-03-06"\)/);
      assert.deepEqual(notReplayed, ['city']);
      assert.doesNotMatch(JSON.stringify(await call('explain_custom_control', { path: 'size' })), /differs/);
    });

    await t.test('a subscription through a custom operator counts once', async () => {
      await call('track_subscriptions', { action: 'start' });
      for (let click = 0; click < 2; click++) await act('click', 'text=Toggle');
      const { subscriptions } = await call('find_leaks');
      assert.deepEqual(
        subscriptions.map(({ component, outlived }) => [component, outlived]),
        [['KitDialog', 1]],
      );
    });

    await t.test('a GraphQL query that fails, or is sent twice', async () => {
      await act('click', 'text=Ask');
      const { calls } = await call('list_http_calls', { failed: true });
      assert.deepEqual(
        calls.map(({ status, error }) => [status, error]),
        [[200, 'GraphQL: no b']],
      );
      const { findings } = await call('lint_http');
      assert.deepEqual(
        findings.map(({ rule, calls }) => [rule, calls.length]),
        [['duplicate', 2]],
      );
    });
  });
}
