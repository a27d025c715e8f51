// Who gets into the panel, and who may unmask.

import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { drawer, launchBrowser, newPage, openPanel, rows, servePanel } from './support/panel.mjs';
import { ORIEL } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { until } from './support/until.mjs';

const browser = await launchBrowser();
after(() => browser.close());

const ROUTES =
  'about pulse runs sessions rows changes activity stats call frame diff turnaround pin delete export import'.split(
    ' ',
  );

const post = (url, route, body, headers) =>
  fetch(`${url}api/panel/${route}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
const redeem = (url, link) => post(url, 'sign-in', { link: link.split('#link=')[1].trim() });
const signIn = async ({ url, link }) => ({
  authorization: `Bearer ${(await (await redeem(url, link)).json()).credential}`,
});
const age = (folder, days) => {
  const then = new Date(Date.now() - days * 86_400_000);
  for (const file of readdirSync(folder)) utimesSync(join(folder, file), then, then);
};

test('a link works once, and a tab that is not signed in says how to get one', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  const { page, link, url } = await openPanel(box, browser);
  assert.equal(new URL(page.url()).hash, '');
  assert.deepEqual(await page.context().cookies(), []);
  await page.goto('about:blank');
  await page.goto(link);
  await rows(page).first().waitFor();

  const other = await newPage(box, browser);
  await other.goto(link);
  await other.getByRole('heading', { name: 'This link has expired' }).waitFor();
  await other.getByText('oriel open').waitFor();
  await other.goto('about:blank');
  await other.goto(`${url}#call=1`);
  await other.getByRole('heading', { name: 'This browser is not signed in' }).waitFor();
  await (await other.context().newPage()).goto(await box.text('open', '--no-open'));
  await drawer(other).getByText('#1').waitFor();

  rmSync(join(box.orielHome, 'panel'), { recursive: true });
  await other.getByRole('heading', { name: 'This browser is not signed in' }).waitFor();
});

test('links and credentials grow old', async (t) => {
  const box = sandbox(t);
  const server = await servePanel(box);
  const headers = await signIn(server);
  const link = await box.text('open', '--no-open');
  age(join(box.orielHome, 'panel/links'), 1);
  age(join(box.orielHome, 'panel/browsers'), 29);
  assert.equal((await redeem(server.url, link)).status, 401);
  assert.equal((await post(server.url, 'about', {}, headers)).status, 200);
  age(join(box.orielHome, 'panel/browsers'), 31);
  assert.equal((await post(server.url, 'about', {}, headers)).status, 401);
});

test("the panel's routes take its credential alone, and that opens nothing else", async (t) => {
  const box = sandbox(t, { ORIEL_MCP_TOKEN: 'the-agents-token' });
  const server = await servePanel(box);
  const headers = await signIn(server);
  for (const route of ROUTES) {
    const status = async (headers) => (await post(server.url, route, {}, headers)).status;
    assert.equal(await status({}), 401, route);
    assert.equal(await status({ authorization: 'Bearer the-agents-token' }), 401, route);
    assert.equal(await status({ ...headers, origin: 'http://localhost:1' }), 403, route);
    assert.equal(await status({ ...headers, origin: 'null' }), 403, route);
  }
  assert.equal((await fetch(`${server.url}api/tools`, { headers })).status, 401);
});

test('under --no-auth anyone may read, but only a signed-in browser may unmask', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  const [{ id, session }] = await box.json('calls', 'tool:get_forecast Lisbon');
  const server = await servePanel(box, ['--port', '0', '--no-auth']);
  const origin = new URL(server.url).origin;
  assert.match(await (await post(server.url, 'call', { id }, { origin })).text(), /"api_key":"\[redacted]"/);
  assert.equal((await post(server.url, 'call', { id, reveal: true }, { origin })).status, 403);
  assert.equal(
    (await post(server.url, 'frame', { session, frame: 1, reveal: true }, { origin })).status,
    403,
  );
  const revealed = await post(
    server.url,
    'call',
    { id, reveal: true },
    { origin, ...(await signIn(server)) },
  );
  assert.match(await revealed.text(), /"api_key":"demo-/);
});

test('a read-only server changes nothing, and its panel offers nothing that would', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  const { page, url } = await openPanel(box, browser, { flags: ['--port', '0', '--read-only'] });
  await page.getByText('2 servers').waitFor();
  assert.equal(await page.getByRole('button', { name: /Pin|Delete|Import/ }).count(), 0);
  const headers = await signIn({ url, link: await box.text('open', '--no-open') });
  for (const route of ['pin', 'delete', 'import']) {
    assert.equal((await post(url, route, { sessions: [1] }, headers)).status, 403, route);
  }
});

test('agent.readOnly binds agents, and not a person who has signed in', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  writeFileSync(box.path('oriel.config.json'), '{ "agent": { "readOnly": true } }');
  const server = await servePanel(box, ['--port', '0', '--no-auth']);
  const anyone = { origin: new URL(server.url).origin };
  for (const [headers, status] of [
    [anyone, 403],
    [{ ...anyone, ...(await signIn(server)) }, 200],
  ]) {
    assert.equal((await (await post(server.url, 'about', {}, headers)).json()).readOnly, status === 403);
    for (const route of ['pin', 'delete']) {
      assert.equal((await post(server.url, route, { sessions: [1] }, headers)).status, status, route);
    }
  }
});

test('traffic that the config switches off is gone from the panel too', async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path('oriel.config.json'), '{ "inspectors": { "traffic": false } }');
  const { page, url } = await openPanel(box, browser);
  await page.getByText('Traffic is switched off').waitFor();
  const headers = await signIn({ url, link: await box.text('open', '--no-open') });
  for (const route of ROUTES.slice(2)) assert.equal((await post(url, route, {}, headers)).status, 403, route);
});

// macOS opens links through /usr/bin/open, which a test cannot stand in for.
const skip = process.platform !== 'linux' && 'it needs xdg-open';
test('`oriel serve` and `oriel open` hand the browser a link of its own', { skip }, async (t) => {
  const box = sandbox(t);
  const refused = await box.oriel(['open']);
  assert.deepEqual(
    [refused.code, refused.stderr],
    [2, 'oriel: no server is running; start one with `oriel serve`\n'],
  );

  mkdirSync(box.path('bin'));
  writeFileSync(box.path('opened'), '');
  writeFileSync(box.path('bin/xdg-open'), `#!/bin/sh\necho "$1" >> '${box.path('opened')}'\n`, {
    mode: 0o755,
  });
  box.env.PATH = box.path('bin') + delimiter + box.env.PATH;
  const opened = (index) =>
    until('a browser', () => readFileSync(box.path('opened'), 'utf8').split('\n')[index]);
  box.spawn([ORIEL, 'serve', '--port', '0']);
  const links = [await opened(0), await box.text('open'), await opened(1)];
  for (const link of links) assert.equal((await redeem(link.split('#')[0], link)).status, 200);
});

test('config that switches an action off binds the panel, and a large import is no large request', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  const config = { actions: { delete_session: false }, limits: { bodyBytes: 1024 } };
  writeFileSync(box.path('oriel.config.json'), JSON.stringify(config));
  const server = await servePanel(box);
  const headers = await signIn(server);
  assert.equal((await post(server.url, 'delete', { sessions: [1] }, headers)).status, 403);
  const body = await box.text('export');
  assert(body.length > 1024);
  assert.equal((await fetch(`${server.url}api/panel/import`, { method: 'POST', headers, body })).status, 200);
});
