// Marked secrets enter a running app and its source by every way there is, and every Angular tool, resource and
// command is searched for them.

import assert from 'node:assert/strict';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { agentIn, built, filesOf, listen, SHOP, WAYS } from '../support/live.mjs';
import { NODE, ROOT } from '../support/paths.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { copyOf, serveApp } from '../support/ssr.mjs';
import { STORE_SHOP, serveStoreShop } from '../support/store-shop.mjs';
import { argumentsOf, commandLines, Findings, searchResources, secret } from '../support/sweep.mjs';

/** These wait, or need a recording. Every other tool that only reads is called. */
const LEFT_OUT = /^(pick_component|follow_navigations|wait_for|ngrx_import_session|diff|inspect_call)$/;

async function searchTools(findings, { client }, page, values) {
  const all = { url: ['/'], name: ['json'], path: [''], depth: [6], injector: ['Root'], seq: [1], ...values };
  const tools = (await client.listTools()).filter(
    ({ name, annotations }) => annotations.readOnlyHint || name === 'audit',
  );
  let answered = 0;
  for (const tool of tools.filter(
    ({ name }) => !LEFT_OUT.test(name) && !/^(run_|read_more|find_tools)/.test(name),
  )) {
    for (const args of argumentsOf(tool, all)) {
      const result = await client.callTool(tool.name, args);
      answered += !result.isError;
      findings.search(`${tool.name} ${JSON.stringify(args)}`, result);
    }
  }
  assert.ok(answered > 100, `${answered} answers`);
  await searchResources(findings, client.sdk, page);
}

const agentWithAllTools = (box, root) => agentIn(box, { root, flags: ['--tools', 'all'] });

/** Runs in the page. Each secret is given once under a name, and then copied under none. */
async function plant({ tag, marks }) {
  const component = ng.getComponent(document.querySelector(tag));
  const subject = (_value) => ({ _value, subscribe() {} });
  component.session = { user: { accessToken: marks.field }, tenant: marks.custom };
  component.refreshTokenSubject = subject(marks.held);
  localStorage.setItem('id_token', marks.storage);
  sessionStorage.setItem('auth', JSON.stringify({ refresh_token: marks.session }));
  await cookieStore.set('XSRF-TOKEN', marks.cookie);
  const answer = await fetch(`/api/login?api_key=${marks.query}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${marks.header}` },
    body: JSON.stringify({ password: marks.body }),
  });
  await answer.text();
  component.copies = Object.values(marks).join(' ');
  document.body.append(component.copies);
  console.log('state', component.copies, {
    passwordSubject: subject('tulip7'),
    queryParams: { token: 'tulip7' },
  });
  reportError(new Error(`refused: ${component.copies}`));
}

const places = 'field custom held storage session cookie query header body response'.split(' ');
const marks = Object.fromEntries(places.map((place) => [place, secret(place)]));

test('state, forms, the router, HTTP calls, the console and errors', async (t) => {
  const [box, findings] = [sandbox(t), new Findings()];
  const root = copyOf(box, SHOP);
  writeFileSync(join(root, 'oriel.config.json'), '{ "redaction": { "secretNames": ["tenant"] } }');
  const files = filesOf(await built());
  const origin = await listen(box, (request, response) =>
    request.url.startsWith('/api/login')
      ? response
          .writeHead(200, { 'content-type': 'application/json', 'content-length': 32 })
          .end(JSON.stringify({ token: marks.response }).padEnd(32))
      : files(request, response),
  );
  const agent = await agentWithAllTools(box, root);
  const open = await WAYS['serve --app'](box, agent, origin, root);
  const { tab, page } = await open(
    `/desk/reset/${secret('segment')};password=${secret('matrix')}?tenant=${secret('tenant')}#access_token=${secret('fragment')}`,
  );
  await searchTools(findings, agent, page, { component: ['Desk', 'Note'] });

  await agent.call('navigate', { url: `/account?next=${encodeURIComponent(`/a?token=${secret('next')}`)}` });
  await agent.act('fill', 'label=Password', secret('typed'));
  await agent.act('click', 'text=Sign in');
  await tab.evaluate(plant, { tag: 'shop-account', marks });
  assert.match(
    (await agent.call('inspect_component', { component: 'Account', path: 'copies' })).value,
    /^(\[redacted] ?){10}$/,
  );
  await searchTools(findings, agent, page, {
    component: ['Account'],
    'inspect_component.path': ['copies', 'session.user'],
    'list_http_calls.id': [1, 2],
  });

  await agent.call('navigate', { url: '/forms' });
  for (const input of await tab.locator('input[type=password]').all()) await input.fill(secret('form'));
  const { forms } = await agent.call('inspect_forms');
  await searchTools(findings, agent, page, { component: ['Forms'], form: forms.map(({ id }) => id) });
  findings.search('actions', agent.said);
  findings.searchFiles(box.orielHome);
  t.diagnostic(`${findings.ways} outputs were searched`);
  findings.assertNone();
});

test('stores and their generated tests', async (t) => {
  const [box, findings] = [sandbox(t), new Findings()];
  const agent = await agentWithAllTools(box, STORE_SHOP);
  const open = await WAYS['serve --app'](box, agent, (await serveStoreShop(box)).origin, STORE_SHOP);
  const { page } = await open('/basket');
  const products = [{ id: 9, name: `Key ${secret('store')}`, price: 1, apiKey: secret('store') }];
  await agent.call('ngrx_dispatch', { type: '[Products] Loaded', payload: { products } });
  await agent.call('ngrx_dispatch', {
    type: '[Basket] Coupon Entered',
    payload: secret('store'),
    event: true,
  });
  const { stores } = await agent.call('ngrx_inspect_store');
  await searchTools(findings, agent, page, {
    component: ['Basket'],
    store: stores.map(({ id }) => id),
    seq: [1, 2, 3, 4],
  });
  findings.search('actions', agent.said);
  findings.searchFiles(box.orielHome);
  t.diagnostic(`${findings.ways} outputs were searched`);
  findings.assertNone();
});

test('server renders and transfer state', async (t) => {
  const [box, findings] = [sandbox(t), new Findings()];
  const app = join(ROOT, 'examples/ssr-shop');
  const [root, dist] = [copyOf(box, app), box.path('app/dist/ssr-shop')];
  cpSync(dirname(await built('production', app)), dist, { recursive: true });
  const server = await serveApp(box, root, () => [NODE, join(dist, 'server/server.mjs')]);
  const agent = await agentWithAllTools(box, root);
  const value = { accessToken: secret('state'), copy: secret('state') };
  await agent.call('set_ssr_override', { kind: 'state-edit', pattern: '*', key: 'user', value });
  const headers = {
    accept: 'text/html',
    cookie: `sid=${secret('cookie')}`,
    authorization: `Basic ${btoa(`a:${secret('basic')}`)}`,
  };
  await (await fetch(`${server.direct}/?api_key=${secret('query')}`, { headers })).text();
  const { page } = await agent.call('open_page', { url: `${server.direct}/?token=${secret('opened')}` });
  await agent.call('remove_ssr_override', { id: 'o1' });
  await searchTools(findings, agent, page, {
    component: ['Home'],
    key: ['user'],
    'explain_ssr_request.id': ['r1', 'r2'],
  });
  findings.search('serve', server.process.stdout + server.process.stderr);
  findings.searchFiles(box.orielHome);
  t.diagnostic(`${findings.ways} outputs were searched`);
  findings.assertNone();
});

test('source', async (t) => {
  const [box, findings] = [sandbox(t), new Findings()];
  const [root, folder] = [copyOf(box, SHOP), box.path('written')];
  mkdirSync(folder);
  writeFileSync(
    join(root, 'src/app/app.routes.ts'),
    `import { Component, InjectionToken, input, signal } from '@angular/core';
    import type { Routes } from '@angular/router';
    import { signalStore, withState } from '@ngrx/signals';
    export const API_KEY = new InjectionToken<string>('API_KEY', { factory: () => '${secret('factory')}' });
    export const Auth = signalStore(withState({ token: '${secret('store')}' }));
    @Component({
      selector: 'shop-keys',
      providers: [{ provide: API_KEY, useValue: '${secret('provider')}' }, { provide: 'CONFIG', useValue: { password: '${secret('config')}' } }],
      template: \`<img src="https://a.test/?token=${secret('template')}" [apiKey]="'${secret('binding')}' | nowhere">\`,
    })
    export class Keys {
      readonly password = signal('${secret('signal')}');
      readonly apiKey = input<string>('${secret('input')}');
    }
    export const routes: Routes = [
      { path: 'a', component: Keys, data: { clientSecret: '${secret('data')}' } },
      { path: 'b', redirectTo: '/gone?token=${secret('redirect')}' },
    ];`,
  );
  const kinds = /One of: ([^[]+)/.exec(await box.text('scan', '--help'))[1].match(/[a-z-]+/g);
  const operands = { scan: kinds.map((kind) => [kind]), lint: [[]] };
  const lines = await commandLines(box, { operands, isWanted: (name) => name in operands, folder });
  let said = '';
  for (const args of lines) {
    const { stdout, stderr } = await box.oriel(args, { cwd: root });
    findings.search(`oriel ${args.join(' ')}`, stdout + stderr);
    said += stdout;
  }
  assert.match(said, /shop-keys/);
  findings.searchFiles(folder);
  t.diagnostic(`${findings.ways} outputs were searched`);
  findings.assertNone();
});
