// A recorded call's MCP App, live in the web panel.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildTasks } from './support/apps.mjs';
import { connect } from './support/clients.mjs';
import { drawer, follow, launchBrowser, rows, servePanel } from './support/panel.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { send } from './support/serve.mjs';
import { until } from './support/until.mjs';

test('the App tab runs the panel on an origin of its own, against the recording', async (t) => {
  const box = sandbox(t);
  const client = await connect(box, 'v2-legacy', tapped((await buildTasks(box)).server));
  await client.listTools();
  await client.sdk.readResource({ uri: 'ui://tasks/panel.html' });
  await client.callTool('list_tasks', { list: 'Garden' });
  await client.callTool('add_task', { title: 'Weed', priority: 'low' });
  const browser = await launchBrowser();
  box.defer(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  const { url, link } = await servePanel(box);
  await page.goto(link);

  await rows(page, 'list_tasks').click();
  await follow(drawer(page), 'App');
  const frame = drawer(page).locator('iframe:visible');
  const view = frame.contentFrame().locator('iframe').contentFrame();
  await view.getByRole('heading', { name: 'Garden' }).waitFor();
  await view.getByLabel('Title').fill('Weed');
  await view.getByRole('button', { name: 'Add' }).click();
  await view.getByText('2 open').waitFor();
  await drawer(page).getByRole('list', { name: 'Messages of the view' }).getByText('tools/call').waitFor();

  const origin = await view.locator('body').evaluate(() => window.origin);
  assert.notEqual(origin, new URL(url).origin);
  assert.equal(await view.locator('body').evaluate(() => localStorage.length), 0);
  assert.equal((await send(`${url}api/panel/about`, { method: 'POST', headers: { origin } })).status, 403);
  const fetched = (_, target) =>
    fetch(target, { mode: 'no-cors' }).then(
      () => 'reached',
      () => 'blocked',
    );
  assert.equal(await view.locator('body').evaluate(fetched, url), 'blocked');

  await drawer(page).getByLabel('Theme').selectOption('dark');
  await view.locator('html[data-theme=dark]').waitFor();
  const hasWidth = (width) =>
    until(`a width of ${width}`, async () => (await frame.last().boundingBox())?.width === width);
  await drawer(page).getByLabel('Display mode').selectOption('pip');
  await hasWidth(400);
  await drawer(page).getByLabel('Size').selectOption('360x640');
  await hasWidth(360);
});
