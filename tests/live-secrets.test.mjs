// Secrets whose name is not their key in an answer.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { agentIn, built, filesOf, listen, WAYS } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';

const MASK = '[redacted]';

test('a secret is masked in a holder, after a label and through a pipe', async (t) => {
  const box = sandbox(t);
  const agent = await agentIn(box);
  const { call, act, said } = agent;
  const open = await WAYS['serve --app'](box, agent, await listen(box, filesOf(await built())));
  const { tab } = await open('/perf/prices');
  await tab.evaluate(() => {
    const subject = (_value) => ({ _value, subscribe() {} });
    const control = (value) => ({ value, errors: null, updateValueAndValidity() {}, markAsTouched() {} });
    ng.getComponent(document.querySelector('shop-prices')).held = {
      token$: subject('tulip-1'),
      accessToken: subject('tulip-2'),
      passwordSubject: subject('tulip-3'),
      tokenSignal: 'tulip-4',
      passwordControl: control('tulip-5'),
      route: { queryParams: subject({ code: 'tulip4f9Kx2Lm8Qp7Zr3Tv6Wb1', tab: 'all' }) },
      nameSubject: subject('Ann'),
    };
    const prices = ng.getComponent(document.querySelector('shop-prices'));
    prices.held.user = { refreshToken: 'tulip-8x1' };
    localStorage.setItem('id_token', 'tulip-9x1');
    prices.copies = 'tulip-8x1, tulip-9x1 and Ann-1984x';
    console.log({ tokenSubject: subject('tulip'), queryParams: { code: 'tulip4f9' }, user: 'Bob' });
    console.log('token', 'tulip-6', 'name', 'Ann');
    console.log('The API key is %s for %s', 'tulip-7', 'Ann');
  });
  const at = async (path) => (await call('inspect_component', { component: 'Prices', path, depth: 4 })).value;
  assert.equal(await at('copies'), `${MASK}, ${MASK} and Ann-1984x`);
  assert.equal((await call('list_console', { search: 'Bob' })).total, 1);
  const held = await at('held');
  assert.deepEqual([held.nameSubject._value, held.route.queryParams._value.tab], ['Ann', 'all']);
  for (const path of ['token$', 'token$._value', 'tokenSignal', 'passwordControl.value', 'route.queryParams'])
    await at(`held.${path}`);
  const { messages } = await call('list_console', { search: 'Ann' });
  assert.deepEqual(
    messages.map(({ text }) => text),
    [`The API key is ${MASK} for Ann`, `token ${MASK} name Ann`],
  );
  assert.doesNotMatch(said.join(), /tulip/);

  await call('record_pipes', { action: 'start' });
  await act('click', 'text=Add');
  const last = async () => (await call('explain_pipe', { name: 'cheap' })).live.pipes[0].last;
  assert(Array.isArray((await last()).output));
  await tab.evaluate(() => {
    const prices = ng.getComponent(document.querySelector('shop-prices'));
    prices.user = { pin: prices.prices };
  });
  const { input, output } = await last();
  assert.deepEqual([input[0], output], [MASK, MASK]);
});

test("a project's own name is secret in a route's path", async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path('names.json'), '{ "redaction": { "secretNames": ["id"] } }');
  const { call } = await agentIn(box, { flags: ['--config', box.path('names.json')] });
  const origin = await listen(box, filesOf(await built()));
  const { url } = await call('open_page', { url: `${origin}/desk/orders/4711;token=abc1?tab=all` });
  assert.equal(url, `${origin}/desk/orders/${MASK};token=${MASK}?tab=all`);
});

test("an argument is secret by its parameter's name", async () => {
  Object.assign(globalThis, { addEventListener() {}, ORIEL_SETTINGS: {} });
  const { blank, noteArguments } = await import('../web/probe/src/core/secrets.ts');
  noteArguments({ check: async (_user, _password = '') => {} }.check, ['ann-smith', 'tulip-81']);
  noteArguments(new Function('return otp => otp.trim()')(), ['4711']);
  assert.deepEqual(['ann-smith', 'sent tulip-81', '4711'].map(blank), ['ann-smith', `sent ${MASK}`, MASK]);
});

test('a secret is blanked under any escapes, and nothing around it is', async () => {
  Object.assign(globalThis, { addEventListener() {}, ORIEL_SETTINGS: {} });
  const { blank, noteSecret } = await import('../web/probe/src/core/secrets.ts');
  const encoders = [
    (it) => it,
    encodeURIComponent,
    encodeURI,
    (it) => new URLSearchParams({ '': it }).toString().slice(1),
    // As HttpClient's params.
    (it) => encodeURIComponent(it).replace(/%(40|3A|24|2C|3B|3D|3F|2F)/g, decodeURIComponent),
    (it) => Buffer.from(it).toString('hex').replace(/../g, '%$&'),
    (it) => JSON.stringify(it).slice(1, -1),
    (it) => it.replace(/[^\w ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`),
    (it) =>
      it.replace(/[&"'<]/g, (sign) => ({ '&': '&amp;', '"': '&quot;', "'": '&#39;', '<': '&#x3c;' })[sign]),
  ];
  for (const secret of [
    'Summer2024!',
    'Fake@2024#x',
    '"qu\'o<te"',
    'a b+c&d é🌷',
    'lily%41\\n-',
    'rose-ends\\',
  ]) {
    noteSecret(secret);
    for (const inner of encoders)
      for (const outer of encoders) {
        const sent = outer(inner(secret));
        assert.equal(blank(`a%20b=${sent},c=\\n%zz`), `a%20b=${MASK},c=\\n%zz`, sent);
      }
  }
  assert.equal(blank('summer2024%21 Fake@2024%23y'), 'summer2024%21 Fake@2024%23y');
});
