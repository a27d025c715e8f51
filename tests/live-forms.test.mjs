// The form tools against the example app, through both ways in.

import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { agentIn, BROWSER, bothWays, built, filesOf, lineOf, listen } from './support/live.mjs';
import { NODE, ROOT } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

const [order, signup, newsletter, faults] = ['order', 'signup', 'newsletter', 'faults'].map(
  (name) => (text) => lineOf(`src/app/forms/${name}.ts`, text),
);
/** 23 characters, a number that turns up nowhere else. */
const SECRET = 'plain-words-in-a-secret';
const errorsOf = ({ failing = [] }) =>
  failing.flatMap(({ path, errors }) => errors.map((it) => [path, it.validator, it.origin, it.at]));

bothWays('forms of each kind are explained, filled and followed', async (agent) => {
  const { open, call, act, refusal, client, said } = agent;
  const { page, tab } = await open('/forms');
  const fill = (form, values, more) => call('fill_form', { form, values, ...more });
  const run = (form, action, more) => call('run_form_action', { form, action, ...more });
  await call('wait_for', { condition: 'form' });
  assert.deepEqual(
    (await call('inspect_forms')).forms.map(({ id, kind, status, at }) => [id, kind, status, at]),
    [
      ['Order.form', 'reactive', 'invalid', order('readonly form')],
      ['Newsletter.news', 'template-driven', 'invalid', newsletter('<form')],
      ['Signup.signup', 'signal', 'invalid', signup('readonly signup')],
    ],
  );
  assert.deepEqual((await call('lint_forms')).findings, []);
  const digest = (await call('snapshot', { sections: ['forms'] })).forms;
  assert.deepEqual(digest.forms[2].failing, [{ path: 'handle', validators: ['required'] }]);

  // Each error comes with the line that matters.
  const { marker, forms } = await call('explain_invalid_forms');
  assert.deepEqual(forms.flatMap(errorsOf), [
    ['name', 'required', 'validator', order('notReserved]')],
    ['address', 'required', 'directive', newsletter('<input')],
    ['handle', 'required', 'validator', signup('required(path')],
  ]);
  assert.equal(forms[2].failing[0].errors[0].message, 'Pick a handle');
  await fill('order', { name: 'admin', address: { zip: '123' }, 'items[0].qty': 0, coupon: 'OLD' });
  await call('wait_for', { condition: 'form', form: 'order', until: 'not-pending' });
  assert.deepEqual(errorsOf((await call('explain_invalid_forms', { form: 'order' })).forms[0]), [
    ['address.zip', 'pattern', 'validator', order('Validators.pattern(/^')],
    ['name', 'reserved', 'validator', order('{ reserved')],
    ['items.0.qty', 'min', 'validator', order('Validators.min(1)')],
    ['coupon', 'expired', 'async validator', order('{ expired')],
  ]);
  assert.deepEqual(errorsOf(await fill('signup', { handle: 'a', isTeam: true, 'team.size': 10 })), [
    ['handle', 'minLength', 'validator', signup('minLength(path')],
    ['team.size', 'crowd', 'validator', signup("'crowd'")],
  ]);
  const name = await call('explain_field', { selector: '#recipient' });
  assert.deepEqual(
    [name.path, name.at, name.errors[0].name, name.bindings[0].label, name.bindings[0].errorText],
    ['name', order('notReserved]'), 'notReserved', 'Recipient', 'Name a recipient'],
  );
  const plan = await call('explain_field', { form: 'signup', path: 'plan' });
  assert.deepEqual([plan.notValidated, plan.disabledBy], ['it is disabled', ['Plans come later']]);
  assert.equal((await call('explain_field', { path: 'extras.tags.0' })).value, 'new');

  // What a person could not do is refused.
  for (const [form, values, reason] of [
    ['order', { days: 'Never' }, /no such option. There are: 5, 1/],
    ['order', { channel: 'shop' }, /is disabled/],
    ['order', { word: 'guess' }, /secret/],
    ['order', { apiKey: 'guess' }, /secret/],
    ['order', { 'items.0.qty': 'many' }, /number input/],
    ['order', { 'address.nope': 1 }, /There are: address.name, address.zip/],
    ['signup', { plan: 'paid' }, /is disabled/],
    ['signup', { isTeam: false, 'team.size': 2 }, /is hidden. Filled before it: isTeam/],
    ['nope', {}, /There are: Order.form/],
  ]) {
    assert.match(await refusal('fill_form', { form, values }), reason);
  }
  assert.match(await refusal('fill_form', { form: 'order', values: {}, submit: true }), /confirm/);
  assert.match(await refusal('fill_form', { values: {} }), /name one form of/);
  assert.match(await refusal('run_form_action', { form: 'order', action: 'reset' }), /confirm/);

  // Changes, and who made them.
  await act('click', 'text=Home');
  await act('click', 'text=Mine');
  await act('click', 'text=Suggest');
  await act('fill', 'label=Recipient', 'Ann');
  const { events } = await call('list_form_changes', { type: 'value', limit: 4 });
  assert.deepEqual(
    events.map(({ path, to, origin, at }) => [path, to, origin, at]),
    [
      ['address.zip', '10115', 'code', order('patchValue')],
      ['address', 'ann@example.com', 'binding', undefined],
      ['handle', 'ann', 'code', signup('model.update')],
      ['name', 'Ann', 'user', undefined],
    ],
  );
  const first = await call('list_form_changes', { after: marker, origin: 'agent', type: 'value', limit: 1 });
  const next = await call('list_form_changes', { after: first.marker, type: 'value', limit: 1 });
  assert.deepEqual([first.events[0].to, next.events[0].to], ['admin', '123']);
  await call('wait_for', { condition: 'form', form: 'signup', until: 'valid' });
  const { changes } = await call('explain_form_changes', { form: 'signup', after: marker });
  assert.deepEqual(
    changes.map(({ path, value, status }) => [path, value?.to, status?.to]),
    [
      ['handle', 'ann', 'valid'],
      ['team.size', 10, undefined],
      ['', undefined, 'valid'],
    ],
  );

  // Submits.
  const outcome = async (form, values) => (await fill(form, values, { submit: true, confirm: true })).submit;
  assert.deepEqual((await outcome('signup', { handle: '' })).failing, ['handle']);
  assert.match((await call('explain_submit', { form: 'signup' })).blockedBy[0], /is invalid/);
  for (const handle of ['crash', 'bob', 'taken']) await outcome('signup', { handle });
  const tried = await call('explain_submit', { form: 'signup' });
  assert.deepEqual(
    tried.recent.map((it) => it.outcome),
    ['rejected', 'ran', 'threw', 'blocked'],
  );
  assert.deepEqual(errorsOf(tried), [['handle', 'taken', 'submission', signup("kind: 'taken'")]]);
  assert.equal((await outcome('order', { name: 'Crash' })).error.at, order('was lost'));
  assert.equal((await outcome('order', { name: 'Nobody' })).outcome, 'rejected');
  const rejected = await call('explain_submit', { form: 'order' });
  assert.match(rejected.submitDoes, /although the form is invalid/);
  assert.deepEqual(errorsOf(rejected)[0], ['name', 'unknown', 'setErrors', order('setErrors')]);
  const { position } = await call('wait_for', { condition: 'form', until: 'settled' });
  const submitted = { condition: 'form', form: 'news', until: 'submitted', after: position };
  assert.match(await refusal('wait_for', { ...submitted, timeoutMs: 30 }), /did not hold/);
  await act('click', 'text=Subscribe');
  assert.equal((await call('wait_for', submitted)).state.outcome, 'ran');

  // Actions, the payload and the custom control.
  await fill('order', {
    name: 'Ann',
    'items.0.qty': 2,
    coupon: '',
    days: 'Express',
    pay: 'cash',
    isGift: true,
  });
  await call('wait_for', { condition: 'form', form: 'order', until: 'valid' });
  const { snapshot } = await run('order', 'snapshot');
  assert.equal((await run('order', 'reset', { confirm: true })).status, 'invalid');
  assert.equal((await run('order', 'focus-first-invalid')).focused, 'name');
  const state = async (form, path) => (await call('inspect_forms', { form, path })).forms[0].fields[0];
  for (const [form, path] of [
    ['order', 'days'],
    ['signup', 'isTeam'],
  ]) {
    for (const [action, flag, is] of [
      ['touch-all', 'touched', true],
      ['mark-untouched', 'touched', false],
      ['mark-touched', 'touched', true],
      ['mark-dirty', 'dirty', true],
      ['mark-pristine', 'dirty', false],
    ]) {
      await run(form, action, { path });
      assert.equal((await state(form, path))[flag], is, `${form} ${action}`);
    }
  }
  await run('order', 'restore', { snapshot, confirm: true });
  await run('order', 'set-value', { path: 'pay', value: 'card' });
  const lastChange = async (path) => (await call('list_form_changes', { path, type: 'value' })).events.at(-1);
  const reaction = await lastChange('channel');
  assert.deepEqual([reaction.to, reaction.origin, reaction.at], ['web', 'code', order('channel.setValue')]);
  assert.equal((await run('order', 'store-as-global', { path: 'pay' })).global, '$form');
  // Only a person's tab has a console.
  if (tab) await tab.evaluate("$form.setValue('cash')");
  else await fill('order', { pay: 'Cash' });
  assert.equal((await lastChange('pay')).origin, tab ? 'devtools' : 'agent');
  await run('order', 'set-value', { path: 'channel', value: 'shop', force: true });
  await run('order', 'set-value', { path: 'stars', value: 7 });
  const payload = await call('inspect_form_payload', { form: 'order' });
  const value = {
    address: { name: '', zip: '10115' },
    name: 'Ann',
    items: [{ qty: 2 }],
    days: 1,
    pay: 'cash',
  };
  Object.assign(value, { isGift: true, coupon: '', word: '', apiKey: '[redacted]', stars: 7 });
  assert.deepEqual([payload.value, payload.rawValue], [value, { ...value, channel: 'shop' }]);
  assert(payload.changedByUser.includes('pay') && payload.unvalidated.some(({ path }) => path === 'days'));
  assert.deepEqual((await fill('order', { stars: 7 })).setDirectly, ['stars']);
  await run('order', 'disable', { path: 'stars' });
  const [stars] = (await call('explain_custom_control', { form: 'order' })).controls;
  assert.deepEqual([stars.customControl, stars.holds.value, stars.problems.length], ['Stars', 5, 3]);
  assert.match(stars.problems[0], /no setDisabledState.*although the field is disabled/);

  // A secret field tells which validator failed and whether it is empty, and no more.
  assert.equal((await state('order', 'word')).empty, true);
  for (const key of 'xyz') await act('press', 'label=Safe word', key);
  assert.equal((await call('list_form_changes', { path: 'word', type: 'value' })).events.length, 1);
  await act('fill', 'label=Safe word', SECRET);
  await act('fill', 'label=New password', SECRET);
  const [word] = (await call('explain_invalid_forms', { path: 'word' })).forms[0].failing;
  assert.deepEqual(
    [word.value, word.empty, word.errors.map(({ validator, details }) => [validator, details])],
    [
      '[redacted]',
      false,
      [
        ['minlength', { requiredLength: 30 }],
        ['pattern', { requiredPattern: '/\\d/' }],
      ],
    ],
  );
  const password = await call('explain_field', { form: 'signup', path: 'password' });
  assert.equal(password.errors[0].message, '[redacted] has # letters');
  for (const form of ['order', 'signup']) {
    for (const format of ['snapshot', 'fixture', 'playwright']) await call('export_form', { form, format });
    for (const tool of [
      'inspect_forms',
      'inspect_form_payload',
      'explain_submit',
      'explain_form_changes',
      'list_form_changes',
    ])
      await call(tool, { form });
  }
  await call('inspect_component', { component: 'Order', depth: 4 });
  const { text } = (await client.sdk.readResource({ uri: `oriel://pages/${page}/forms` })).contents[0];
  assert.match(text, /"path":"word","value":"\[redacted\]".*"recentChanges":\[\{/);
  assert.doesNotMatch([...said, text].join('\n'), /plain-words|actualLength|has 23/);

  // A marker outlasts the document.
  await act('reload');
  await fill('news', { address: 'x' });
  const since = await call('explain_form_changes', { form: 'news', after: marker });
  assert.match(since.note, /has loaded since/);
  assert.deepEqual(since.changes[0].status, { from: 'invalid: required', to: 'invalid: email' });
});

bothWays(
  'one answer leads to the planted bug, and each form rule has a case',
  async ({ open, call, act }) => {
    // The stuck validator needs 5 s, which pass meanwhile.
    const { page } = await open('/form-faults');
    await call('inspect_forms');
    await open('/checkout');
    await act('fill', 'label=Name', 'Ann');
    const [vat, ...others] = (await call('explain_invalid_forms', { form: 'checkout' })).forms[0].failing;
    assert.deepEqual(
      [others, vat.path, vat.errors[0].validator, vat.errors[0].at],
      [[], 'vat', 'required', lineOf('src/app/bugs/checkout.ts', 'vat: new FormControl')],
    );
    assert.match(vat.notes[0], /No form directive binds an element/);
    await call('run_form_action', { form: 'checkout', action: 'disable', path: 'vat' });
    await act('click', 'text=Pay');

    const here = (tool, args) => call(tool, { page, ...args });
    const [survey] = (await here('explain_invalid_forms', { form: 'survey' })).forms;
    assert.deepEqual([survey.errorCount, survey.moreFields], [300, 200]);
    assert.equal((await here('explain_invalid_forms', { path: 'q299' })).forms[0].failing[0].path, 'q299');
    assert.equal((await here('inspect_forms', { form: 'survey', offset: 200 })).forms[0].fields.length, 101);

    const use = (type, selector, value) => here('page_action', { action: { type, selector, value } });
    await use('click', 'text=Spoil');
    await use('fill', 'label=One way', 'typed');
    await here('run_form_action', { form: 'careless', action: 'submit', confirm: true, force: true });
    await use('click', 'text=Break');
    const findings = await until('the stuck validator', async () => {
      const { findings } = await here('lint_forms');
      return findings.some(({ rule }) => rule === 'stuck-pending') && findings;
    });
    const expected = [
      ['setup-error', 'formControlName="noet"'],
      ['formroot-no-submission', '[formRoot]'],
      ['submit-unreachable', '[formGroup]="stuck"'],
      ['submit-disabled-while-invalid', '[formGroup]="careless"'],
      ['no-focus-on-invalid-submit', '[formGroup]="careless"'],
      ['stale-validity', 'addValidators'],
      ['stuck-pending', 'readonly stuck'],
      ['submission-error', 'mail: new'],
      ['unbound-required', 'unbound: new'],
      ['hidden-field-rendered', 'idle.ghost'],
      ['view-out-of-sync', '#drawn'],
      ['disabled-attr-reactive', '[attr.disabled]'],
      ['ngmodel-drift', '[ngModel]'],
      ['missing-label', 'placeholder='],
      ['aria-invalid-desync', 'aria-invalid='],
      ['required-not-exposed', '"Silent"'],
      ['error-not-shown', '"Silent"'],
      ['error-not-shown', '"Mail"'],
      ['error-not-described', '"Unlinked"'],
      ['missing-autocomplete', '"Mail"'],
    ];
    assert.deepEqual(
      findings.map(({ rule, at }) => [rule, at]).sort(),
      expected.map(([rule, text]) => [rule, faults(text)]).sort(),
    );
    const revalidated = await here('run_form_action', {
      form: 'careless',
      action: 'revalidate',
      path: 'late',
    });
    assert.deepEqual(errorsOf(revalidated).at(-1), [
      'late',
      'maxlength',
      'validator',
      faults('addValidators'),
    ]);
  },
);

/** Runs an exported test in Playwright, with `more` steps at its end. */
async function replay(box, project, source, variables, more) {
  mkdirSync(join(project, 'node_modules/@playwright/test'), { recursive: true });
  const write = (name, text) => writeFileSync(join(project, name), text);
  write('form.spec.ts', source.replace(/\}\);\n$/, `${more}\n});\n`));
  // `@playwright/test` is another name for this part of `playwright`.
  symlinkSync(join(ROOT, 'node_modules/playwright'), join(project, 'node_modules/playwright'));
  write('node_modules/@playwright/test/index.js', "module.exports = require('playwright/test');");
  write(
    'playwright.config.js',
    `module.exports = { timeout: 120000, use: { launchOptions: { executablePath: ${JSON.stringify(BROWSER)} } } };`,
  );
  const env = { ...box.env, ...variables };
  const runner = [join(ROOT, 'node_modules/playwright/cli.js'), 'test', '--reporter=line'];
  const { stdout } = await promisify(execFile)(NODE, runner, { cwd: project, env }).catch(
    (failure) => failure,
  );
  assert.match(stdout, /1 passed/, `${stdout}\n${source}`);
}

bothWays(
  'a form of custom elements is explained, filled and replayed',
  async ({ open, call, act, refusal, box }) => {
    await open('/widgets');
    const fill = (values, more) => call('fill_form', { values, ...more });
    const [taken] = (await fill({ nick: 'root', town: '' })).failing[0].errors;
    assert.deepEqual([taken.validator, taken.origin, taken.name], ['nickTaken', 'async validator', 'check']);
    assert.equal((await call('inspect_component', { component: 'Widgets', path: 'typed' })).value, 1);
    const textOf = async (path) => (await call('explain_field', { path })).bindings[0].errorText;
    assert.deepEqual([await textOf('nick'), await textOf('town')], ['Pick another', 'Name a town']);
    const { findings } = await call('lint_forms');
    assert.deepEqual(
      findings.filter(({ rule }) => /^(error|submit)-/.test(rule)).map(({ rule, path }) => [rule, path]),
      [['error-not-described', 'town']],
    );

    await fill({ town: 'Closed' });
    assert.deepEqual((await call('explain_submit')).blockedBy, ['Its submit button is disabled.']);
    assert.match(await refusal('run_form_action', { action: 'submit', confirm: true }), /disabled/);
    assert.equal((await fill({ nick: 'ann', town: 'Bonn' })).setDirectly, undefined);
    const { submitDoes, buttons } = await call('explain_submit');
    assert.deepEqual([submitDoes, buttons], ['It calls the handler.', [{ text: 'Enter', disabled: false }]]);
    await act('fill', 'label=Word', SECRET);
    await act('click', 'text=Enter');
    await fill({ town: 'Ulm' }, { mode: 'code', submit: true, confirm: true });
    const { source } = await call('export_form', { format: 'playwright' });
    assert.equal(source.match(/kit-button.*click/g).length, 2, source);
    assert.doesNotMatch(source, /requestSubmit/);
    const sent = "await expect(page.locator('form output')).toContainText('sent ann of Ulm');";
    await replay(box, box.path('replay'), source, { FORM_WORD: SECRET }, sent);
  },
);

test('a submit threw only if its handler did', async (t) => {
  const box = sandbox(t);
  const { call } = await agentIn(box);
  await call('open_page', { url: `${await listen(box, filesOf(await built()))}/widgets` });
  for (const [town, outcome] of Object.entries({ Later: 'ran', Unawaited: 'ran', Async: 'threw' })) {
    const { submit, newErrors } = await call('fill_form', { values: { town }, submit: true, confirm: true });
    assert.deepEqual([submit.outcome, newErrors.length], [outcome, 1], town);
  }
});

test('an exported replay passes in Playwright, and config applies to the form tools', async (t) => {
  const box = sandbox(t);
  const project = box.path('replay');
  mkdirSync(project);
  const config = { lint: { rules: { 'error-not-shown': false } }, redaction: { secretNames: ['coupon'] } };
  writeFileSync(join(project, 'oriel.config.json'), JSON.stringify(config));
  const { call, act, refusal, client, said } = await agentIn(box, {
    flags: ['--config', join(project, 'oriel.config.json')],
  });
  await call('open_page', { url: `${await listen(box, filesOf(await built()))}/forms` });
  await act('click', 'text=Add item');
  const values = {
    name: 'Ann "O\'Neil" `$1`',
    'address.zip': '12',
    'items.1.qty': 3,
    days: 1,
    pay: 'cash',
    isGift: true,
  };
  await call('fill_form', { form: 'order', values });
  await act('click', 'text=0 stars');
  await act('fill', 'label=Safe word', SECRET);
  await act('fill', 'label=Coupon', 'plain-words-coupon');
  await act('press', 'label=Coupon', 'Enter');
  await call('wait_for', { condition: 'form' });
  assert.match(await refusal('fill_form', { form: 'order', values: { coupon: 'guess' } }), /secret/);
  const rules = (await call('lint_forms')).findings.map(({ rule }) => rule);
  assert.deepEqual(rules, ['no-focus-on-invalid-submit']);
  const prompt = await client.sdk.getPrompt({ name: 'fix-form', arguments: { form: 'Order.form' } });
  assert.match(prompt.messages[0].content.text, /Order\.form.*explain_invalid_forms.*explain_form_changes/s);

  const { source, needsEnvironment, notReplayed } = await call('export_form', {
    form: 'order',
    format: 'playwright',
  });
  assert.deepEqual([needsEnvironment, notReplayed], [['FORM_WORD', 'FORM_COUPON'], undefined]);
  assert.doesNotMatch(said.join('\n'), /plain-words/);
  const sent = "await expect(page.locator('shop-order output')).toContainText('Sent to Ann');";
  const rated = "await expect(page.locator('shop-stars')).toHaveText('1 stars');";
  await replay(box, project, source, { FORM_WORD: SECRET, FORM_COUPON: 'NEW' }, `${sent}\n${rated}`);
});

test('a production build has its forms too', async (t) => {
  const box = sandbox(t);
  const { call } = await agentIn(box);
  await call('open_page', { url: `${await listen(box, filesOf(await built('production')))}/forms` });
  assert.deepEqual((await call('explain_invalid_forms')).forms.flatMap(errorsOf), [
    ['name', 'required', 'validator', order('@Component')],
    ['address', 'required', 'directive', newsletter('@Component')],
    ['handle', 'required', 'validator', signup('@Component')],
  ]);
  const filled = await call('fill_form', { form: 'shop-signup', values: { handle: 'a' } });
  assert.equal(filled.failing[0].errors[0].validator, 'minLength');
});

test('a form that reacts to changes, and whose controls come and go', async (t) => {
  const box = sandbox(t);
  const { call, act, refusal } = await agentIn(box);
  const url = `${await listen(box, filesOf(await built()))}/trip`;
  const trip = (text) => lineOf('src/app/forms/trip.ts', text);
  const run = (action, more) => call('run_form_action', { form: 'plan', action, ...more });
  const found = async (form) =>
    (await call('lint_forms', { form })).findings.map(({ rule, at }) => [rule, at]);
  t.beforeEach(() => call('open_page', { url }));

  await t.test('revalidate changes the status, in the view too, and no value', async () => {
    for (const [field, isClosed, path, status] of [
      ['town', true, undefined, 'INVALID'],
      ['town', false, 'town', 'VALID'],
      ['seat', true, undefined, 'INVALID'],
    ]) {
      await call('set_component_property', {
        component: 'Trip',
        property: `closed.${field}`,
        value: isClosed,
      });
      assert.equal((await run('revalidate', { path })).status, status.toLowerCase());
      assert.equal((await call('inspect_component', { component: 'Trip', path: 'status' })).value, status);
      await act('wait', 'output', status);
    }
    assert.deepEqual((await call('list_form_changes', { form: 'plan', type: 'value' })).events, []);
  });

  await t.test('restore names what it did not restore', async () => {
    const { snapshot } = await run('snapshot');
    await act('click', 'text=Add stop');
    assert.deepEqual((await run('restore', { snapshot, confirm: true })).notRestored, ['stops.2']);
    // The app answers a write to the land by emptying the town.
    await run('set-value', { path: 'land', value: 'DE' });
    assert.deepEqual((await run('restore', { snapshot, confirm: true })).notRestored, ['town', 'stops.2']);
  });

  await t.test('an element whose control was removed is diagnosed', async () => {
    assert.deepEqual(await found('plan'), []);
    await act('click', 'text=Drop stop');
    assert.deepEqual(await found('plan'), [['detached-control', trip('class="stop"')]]);
    assert.match(
      await refusal('explain_field', { selector: '.stop' }),
      /\.stop is .* no longer in Trip\.plan/,
    );
  });

  await t.test('a wait names the pending field', async () => {
    await call('fill_form', { form: 'plan', values: { seat: 'boom' } });
    const wait = { condition: 'form', form: 'plan', until: 'not-pending', timeoutMs: 50 };
    assert.match(await refusal('wait_for', wait), /"pending":\["seat"\]/);
  });

  await t.test('a shared name is a fault, but not among radio buttons', async () => {
    assert.deepEqual(await found('party'), [['duplicate-name', trip('name="guest"')]]);
  });
});
