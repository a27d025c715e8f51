// `oriel/probe`, in real Angular with no DOM.

import assert from 'node:assert/strict';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { textOf } from './support/clients.mjs';
import { agentIn, SHOP } from './support/live.mjs';
import { docsBlock, installOriel, oldestNode } from './support/npm.mjs';
import { NODE, supportFile } from './support/paths.mjs';
import { sandbox } from './support/sandbox.mjs';
import { send, startServe, UPGRADE } from './support/serve.mjs';
import { freePort } from './support/ssr.mjs';
import { until } from './support/until.mjs';

test('an app with no DOM', async (t) => {
  const box = sandbox(t);
  await installOriel(box);
  symlinkSync(join(SHOP, 'node_modules/@angular'), box.path('node_modules/@angular'));
  const port = await freePort();
  const url = `ws://127.0.0.1:${port}/__oriel/socket`;
  writeFileSync(
    box.path('devtools.js'),
    docsBlock('mounts.md', 'devtools.js').replace('({', `({ url: '${url}',`),
  );
  // Native engines lack these too. Node's own WebSocket needs them as it loads.
  const lacking = 'fetch DOMException PerformanceObserver crypto navigator';
  writeFileSync(box.path('engine.cjs'), `WebSocket; ${lacking.replace(/\S+/g, 'delete globalThis.$&;')}`);
  cpSync(supportFile('headless-app.mjs'), box.path('app.js'));
  const app = box.spawn([NODE, '--require', './engine.cjs', 'app.js']);
  await app.waitFor(/6 rows/);

  await startServe(box, ['--root', SHOP, '--devices', `${port}`]);
  const { call, refusal, said, client } = await agentIn(box, { flags: ['--tools', 'live'] });
  const page = await until('the app', async () => (await call('list_pages')).pages[0]);

  await t.test('is listed, though it started before Oriel', () => {
    assert.deepEqual([page.platform, page.title, page.build], ['nativescript', 'Garden', 'development']);
  });

  await t.test('shows its components, signals, injectors and routes', async () => {
    const outline = async () => (await call('list_components')).outline.map((it) => it.replace(/ c\d+/, ''));
    assert.deepEqual(await outline(), [
      'Garden <app-garden>',
      ' Bed <app-bed>',
      ' <router-outlet> [RouterOutlet]',
    ]);
    assert.equal((await call('inspect_component', { component: 'app-bed' })).properties.rows, 6);
    assert.match(JSON.stringify(await call('inspect_signals', { component: 'Bed' })), /Shed\.seeds/);
    assert.match(JSON.stringify(await call('inspect_providers')), /Shed/);
    assert.match(JSON.stringify(await call('read_provider_value', { token: 'Shed' })), /"seeds":3/);
    await call('set_signal', { component: 'Shed', property: 'seeds', value: 5 });
    await app.waitFor(/10 rows/);
    await call('navigate', { action: 'go', url: '/pond' });
    assert.match((await outline()).at(-1), /Pond <app-pond> \(route \/pond\)/);
    assert.doesNotMatch(said.join(), /hunter2/);
  });

  await t.test('shows its errors', async () => {
    await call('set_signal', { component: 'Shed', property: 'seeds', value: -1 });
    const error = await until('the error', async () => (await call('list_errors')).errors[0]);
    assert.match(error.message, /No seeds are left/);
  });

  await t.test('says what needs a DOM', async () => {
    for (const [tool, args] of [
      ['highlight', { component: 'Bed' }],
      ['screenshot_component', { component: 'Bed' }],
      ['page_action', { action: { type: 'click', selector: 'Label' } }],
      ['inspect_signals', { selector: 'Label' }],
      ['hydration', {}],
      ['lint_forms', {}],
    ]) {
      assert.match(await refusal(tool, args), /needs a DOM, and this nativescript app has none/, tool);
    }
    const snapshot = await call('snapshot');
    assert.match(JSON.stringify(snapshot), /"forms":"this needs a DOM/);
    assert.equal(snapshot.components.total, 3);
  });

  await t.test('no tool that reads stumbles over the missing DOM', async () => {
    const reading = (await client.listTools()).filter(({ annotations }) => annotations.readOnlyHint);
    assert.ok(reading.length > 20, `${reading.length} tools`);
    const faults = [];
    for (const { name } of reading) {
      const text = textOf(await client.callTool(name));
      if (/is not (defined|a function|usable)|Cannot read/.test(text)) faults.push(`${name}: ${text}`);
    }
    assert.deepEqual(faults, []);
  });

  await t.test('the port takes no web page, and a runtime without a socket is told so', async () => {
    const headers = { ...UPGRADE, origin: 'http://localhost:1' };
    assert.equal((await send(`${url.replace('ws', 'http')}?key`, { headers })).status, 403);
    const script = "delete globalThis.WebSocket; (await import('oriel/probe')).connect()";
    const { stderr } = await box.run([oldestNode(), '--input-type=module', '-e', script]);
    assert.match(stderr, /this runtime has no WebSocket/);
  });
});
