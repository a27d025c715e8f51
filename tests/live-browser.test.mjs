// Oriel's own browser: logins, pixels, pages that misbehave, and what MCP clients are told.

import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { agentIn, BROWSER, built, filesOf, listen } from './support/live.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

async function shop(t, options) {
  const box = sandbox(t);
  const url = await listen(box, filesOf(await built()));
  return { box, url, ...(await agentIn(box, options)) };
}

const html = (response, body) => response.writeHead(200, { 'content-type': 'text/html' }).end(body);
const redirect = (response, location, headers) => response.writeHead(302, { location, ...headers }).end();
const SIGNED_IN = { 'set-cookie': 'sid=1; HttpOnly; Path=/' };

/** The app behind a cookie. `signIn(request, response)` answers whoever has none. */
async function guarded(box, signIn) {
  const files = filesOf(await built());
  return listen(box, (request, response) =>
    (request.headers.cookie?.includes('sid=1') ? files : signIn)(request, response),
  );
}

test('a profile keeps a cookie login and local storage for later processes', async (t) => {
  const box = sandbox(t);
  const url = await guarded(box, ({ method }, response) => {
    if (method === 'POST') return redirect(response, '/', SIGNED_IN);
    html(response, '<form method=post onsubmit="localStorage.seen = 1"><button>Enter</button></form>');
  });
  const first = await agentIn(box);
  assert.match((await first.call('open_page', { url, profile: 'me' })).note, /not an Angular app/);
  assert.match(await first.refusal('list_components'), /not an Angular app/);
  await first.act('click', 'text=Enter');
  await first.call('wait_for', { condition: 'component', component: 'Catalog', timeoutMs: 30_000 });
  await first.act('close');
  assert.deepEqual((await first.call('list_pages')).pages, []);
  const file = join(box.orielHome, 'profiles/me.json');
  assert.equal(statSync(file).mode & 0o777, 0o600);

  const second = await agentIn(box);
  assert.equal((await second.call('open_page', { url, profile: 'me' })).title, 'Catalog');
  assert.deepEqual(JSON.parse(readFileSync(file)).origins, [
    { origin: url, localStorage: [{ name: 'seen', value: '1' }] },
  ]);
  assert.equal((await second.call('open_page', { url })).angular, null);
  assert.match(await second.refusal('open_page', { url, profile: '../me' }), /letters/);
});

test('a redirect to an identity provider is reported, and storageState or attaching gets through', async (t) => {
  const box = sandbox(t);
  const provider = await listen(box, ({ method, headers }, response) => {
    if (method !== 'POST' && !headers.cookie?.includes('idp=1'))
      return html(response, '<form method=post><button>Allow</button>');
    redirect(response, `${url}/callback?code=abc`, { 'set-cookie': 'idp=1; Path=/' });
  });
  const url = await guarded(box, (request, response) =>
    request.url.startsWith('/callback')
      ? redirect(response, '/', SIGNED_IN)
      : redirect(response, `${provider}/authorize?state=xyz`),
  );
  const { call, refusal, act } = await agentIn(box);
  const away = await call('open_page', { url });
  assert.deepEqual([away.url, away.inspected], [`${provider}/authorize`, false]);
  assert.match(away.note, /profile.*storageState.*attach/);
  assert.match(await refusal('snapshot'), /not inspected/);
  assert.match(
    await refusal('page_action', { action: { type: 'click', selector: 'button' } }),
    /not inspected/,
  );

  const person = await chromium.launchPersistentContext(box.path('chrome'), {
    executablePath: BROWSER,
    args: ['--remote-debugging-port=0'],
    env: box.env,
  });
  box.defer(() => person.close());
  const [tab] = person.pages();
  await tab.goto(url);
  await tab.click('button');
  await tab.waitForSelector('shop-catalog');
  const storageState = box.path('state.json');
  await person.storageState({ path: storageState });
  assert.equal((await call('open_page', { url, storageState })).title, 'Catalog');
  writeFileSync(storageState, '{"cookies":"hush"}');
  assert.doesNotMatch(await refusal('open_page', { url, storageState }), /hush/);

  const [port] = readFileSync(box.path('chrome/DevToolsActivePort'), 'utf8').split('\n');
  assert.equal((await call('open_page', { url, attach: `127.0.0.1:${port}` })).title, 'Catalog');
  assert.equal((await call('list_components')).total, 5);
  await act('close');
  await until("Oriel's tab to close", () => person.pages().length === 1);
  assert.equal(await tab.title(), 'Catalog');
});

test('a dialog and a frozen page end in errors that say what to do', async (t) => {
  const { url, call, act, refusal } = await shop(t);
  await call('open_page', { url: `${url}/lab` });
  assert.match((await act('click', 'text=Ask')).note, /dialog \(confirm\)/);
  assert.match(await refusal('snapshot'), /dialog/);
  await act('dialog', undefined, false);
  await act('wait', '#answer', 'no');

  const click = { action: { type: 'click', selector: 'text=Freeze' } };
  const [frozen] = await Promise.all([
    refusal('wait_for', { condition: 'error', timeoutMs: 30_000 }),
    call('page_action', click).catch((error) => assert.match(error.message, /frozen/)),
  ]);
  assert.match(frozen, /frozen/);
  assert.equal((await act('reload')).title, 'Lab');
});

test('with no page, or a URL that is not allowed, the answer says what to do', async (t) => {
  const { url, call, refusal, client } = await shop(t, { flags: ['--read-only'] });
  assert.match(await refusal('snapshot'), /open_page.*oriel serve --app/);
  assert.match(await refusal('open_page', { url: 'https://shop.invalid' }), /live\.origins/);
  assert.match(await refusal('open_page', { url: 'file:///index.html' }), /http or https/);
  assert.equal((await call('open_page', { url })).title, 'Catalog');
  assert.match(await refusal('page_action', { action: { type: 'reload' } }), /read-only/);
  const { messages } = await client.sdk.getPrompt({
    name: 'verify-fix',
    arguments: { fix: 'a\nb password=hush' },
  });
  assert.match(messages[0].content.text, /"a b password=\[redacted\]".*snapshot/s);
  assert.doesNotMatch(messages[0].content.text, /page_action/);
});

test('live tools are listed in an Angular project alone, within the budget', async (t) => {
  const box = sandbox(t);
  const tools = await (await agentIn(box)).client.listTools();
  assert(tools.some(({ name }) => name === 'open_page'));
  assert(
    tools.length <= 60 && JSON.stringify(tools).length <= 32 * 1024,
    `${JSON.stringify(tools).length} bytes`,
  );
  const outside = await (await agentIn(box, { root: box.home })).client.listTools();
  assert(!outside.some(({ name }) => name === 'open_page'));
});

for (const kind of ['v2-legacy', 'v2-modern']) {
  test(`pages are resources, and their coming is announced (${kind})`, async (t) => {
    const { url, call, client } = await shop(t, { kind });
    let changes = 0;
    client.sdk.setNotificationHandler('notifications/resources/list_changed', () => changes++);
    if (kind === 'v2-modern') await client.sdk.listen({ resourcesListChanged: true });
    assert.deepEqual((await client.sdk.listResources()).resources, []);
    const { page } = await call('open_page', { url });
    await until('list_changed', () => changes);
    const uris = (await client.sdk.listResources()).resources.map(({ uri }) => uri);
    assert(uris.includes(`oriel://pages/${page}/component-tree`));
    for (const uri of uris)
      assert.equal(JSON.parse((await client.sdk.readResource({ uri })).contents[0].text).page, page);
    await assert.rejects(client.sdk.readResource({ uri: 'oriel://pages/p0/component-tree' }));
  });
}

test('a reload fetches a script again that the cache may keep', async (t) => {
  const box = sandbox(t);
  let edition = 'first';
  const url = await listen(box, (request, response) => {
    if (request.url !== '/app.js')
      return response.writeHead(200, { 'content-type': 'text/html' }).end('<script src="/app.js"></script>');
    response.writeHead(200, { 'content-type': 'text/javascript', 'cache-control': 'max-age=3600' });
    response.end(`document.title = '${edition}';`);
  });
  const { call, act } = await agentIn(box);
  assert.equal((await call('open_page', { url })).title, 'first');
  edition = 'second';
  assert.equal((await act('reload')).title, 'second');
});

test('a password in a closed shadow root is blanked, and slotted text can be clicked', async (t) => {
  const box = sandbox(t);
  const html = `<div id="login"></div><div id="enter">Enter</div><script>
    const root = login.attachShadow({ mode: 'closed' });
    root.innerHTML = '<input type="password" value="plum orchard">';
    enter.attachShadow({ mode: 'open' }).innerHTML = '<button><slot style="display: block"></slot></button>';
    enter.onclick = () => (document.title = 'Sent ' + root.firstChild.value);</script>`;
  const url = await listen(box, (_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).end(html),
  );
  const { call, act } = await agentIn(box);
  await call('open_page', { url });
  assert.equal((await act('click', 'text=Enter')).title, 'Sent [redacted]');
});
