// The Vite plugin and the Express mount, in real apps and a real browser.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { writeFiles } from './support/angular.mjs';
import { connect, textOf } from './support/clients.mjs';
import { agentIn, built, listen, NG_ENV, personsBrowser } from './support/live.mjs';
import { docsBlock, installOriel, oldestNode } from './support/npm.mjs';
import { newPage, press, rows, SIGN_IN_LINK, servePanel } from './support/panel.mjs';
import { NODE, ROOT } from './support/paths.mjs';
import { processTree } from './support/processes.mjs';
import { sandbox } from './support/sandbox.mjs';
import { send } from './support/serve.mjs';
import { copyOf, freePort } from './support/ssr.mjs';
import { until } from './support/until.mjs';

const SSR_SHOP = join(ROOT, 'examples/ssr-shop');
const VITE = join(ROOT, 'node_modules/vite/bin/vite.js');
const AS_PAGE = { headers: { accept: 'text/html' } };
const SCRIPT = /<script src="[^"]*probe\.js"[^>]*><\/script>/;

const panelIn = (page) => page.frameLocator('oriel-overlay iframe');
const tokenOf = (box) => readFileSync(join(box.orielHome, 'token'), 'utf8').trim();
const bearer = (box) => ({ authorization: `Bearer ${tokenOf(box)}` });
const notes = (box) => readdirSync(join(box.orielHome, 'servers'));
const noteOf = (box) => JSON.parse(readFileSync(join(box.orielHome, 'servers', notes(box)[0])));
const whenUp = (url) =>
  until(url, () => send(url, AS_PAGE).catch(() => undefined), { timeoutMs: 150_000, everyMs: 50 });

async function project(t) {
  const box = sandbox(t);
  await installOriel(box);
  return box;
}

async function mcpStatus(url, headers) {
  const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  const json = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  const body = { jsonrpc: '2.0', id: 1, method: 'initialize', params };
  return (await send(url, { method: 'POST', headers: { ...json, ...headers }, body })).status;
}

async function agentAt(box, url) {
  const client = await connect(box, 'v2-auto', { url, headers: bearer(box) });
  return async (tool, args) => {
    const result = await client.callTool(tool, args);
    assert.ok(!result.isError, textOf(result));
    return JSON.parse(textOf(result));
  };
}

const appPage = (call) =>
  until('the app', async () => (await call('list_pages')).pages.find(({ build }) => build), {
    timeoutMs: 120_000,
    everyMs: 100,
  });

test('a plain Vite app', async (t) => {
  const box = await project(t);
  const config = (options) =>
    docsBlock('mounts.md', 'vite.config.js').replace('oriel()', `oriel(${options})`);
  writeFiles(box.dir, {
    'vite.config.js': config('{ port: 0 }'),
    'bare.config.js': 'export default {};',
    'index.html': `<!doctype html><html lang="en"><head><title>Garden</title>
      <style>oriel-overlay, button, iframe { display: none !important }</style></head>
      <body><h1>Garden</h1><section>Beds</section><script type="module" src="/main.js"></script></body></html>`,
    'main.js': 'document.body.dataset.ran = "yes";',
    'public/still.html': '<p>Still</p>',
  });
  const port = await freePort();
  const origin = `http://localhost:${port}`;
  const vite = box.spawn([oldestNode(), VITE, '--host', '127.0.0.1', '--port', `${port}`]);
  const [link, url] = await vite.waitFor(SIGN_IN_LINK);
  await whenUp(origin);
  const page = await newPage(box, await personsBrowser(box));

  await t.test('a person signs in once, in another tab, and the page learns nothing', async () => {
    const call = {
      session: 'a',
      server: 'shed',
      type: 'tool:end',
      call: 1,
      tool: 'dig',
      result: {},
      latencyMs: 4,
    };
    assert.equal(
      (await send(`${url}events`, { method: 'POST', headers: bearer(box), body: call })).status,
      200,
    );
    const heard = [];
    page.on('response', (it) => it.url().startsWith(origin) && heard.push(it.text().catch(() => '')));
    await page.goto(origin);
    await panelIn(page).getByText('This browser is not signed in').waitFor();
    const tab = await page.context().newPage();
    await tab.goto(link, { waitUntil: 'commit' });
    await rows(tab, 'dig').waitFor();
    assert.ok(tab.url().startsWith(url), tab.url());
    await tab.close();
    await rows(panelIn(page), 'dig').waitFor();

    const credential = await page.frames()[1].evaluate(() => localStorage.getItem('oriel.credential'));
    const seen = await page.evaluate(async () => {
      const frame = document.querySelector('oriel-overlay').shadowRoot.querySelector('iframe');
      const read = await fetch(`${frame.src}api/sessions`).then(String, () => 'refused');
      const stored = JSON.stringify([localStorage, sessionStorage, document.cookie, frame.src]);
      const { position } = getComputedStyle(document.querySelector('section'));
      return { stored, facts: [frame.contentDocument, read, position, '__orielProbe' in window] };
    });
    assert.deepEqual(seen.facts, [null, 'refused', 'static', false]);
    const everything = [seen.stored, ...(await Promise.all(heard))].join();
    for (const secret of [credential, tokenOf(box), '#link=']) assert.ok(!everything.includes(secret));
  });

  await t.test('it minimizes, restores, resizes and reconnects, on every page', async () => {
    await press(page, 'Minimize Oriel');
    await page.goto(`http://localhost:${port}/still.html`);
    await page.getByRole('button', { name: 'Restore Oriel' }).waitFor();
    assert.equal(page.frames().length, 1);
    await press(page, 'Restore Oriel');
    await page.getByRole('button', { name: 'Resize Oriel' }).press('ArrowUp');
    assert.equal((await page.getByRole('region', { name: 'Oriel' }).boundingBox()).height, 440);
    await rows(panelIn(page), 'dig').waitFor();
    await Promise.all([page.waitForEvent('framedetached'), press(page, 'Reconnect Oriel')]);
    await rows(panelIn(page), 'dig').waitFor();
    await page.goto(`http://127.0.0.1:${port}`);
    await rows(panelIn(page), 'dig').waitFor();
    assert.equal(await page.evaluate(() => document.activeElement.localName), 'body', 'it took the focus');
  });

  await t.test('only the app may frame the panel, and only agents on loopback reach MCP', async () => {
    const [, ancestors] = /frame-ancestors (.*)/.exec((await send(url)).headers['content-security-policy']);
    assert.equal(ancestors, `'self' ${origin} http://127.0.0.1:${port}`);
    const mcp = `${origin}/__oriel/__mcp`;
    const others = [
      { origin: 'http://localhost:1' },
      { host: 'a.localhost' },
      { 'x-forwarded-for': '192.0.2.1' },
    ];
    const tries = [{}, bearer(box), ...others.map((headers) => ({ ...bearer(box), ...headers }))];
    assert.deepEqual(await Promise.all(tries.map((it) => mcpStatus(mcp, it))), [401, 200, 403, 403, 403]);
    assert.match(JSON.stringify(await (await agentAt(box, mcp))('list_calls')), /dig/);
    assert.doesNotMatch((await send(origin, { headers: { ...AS_PAGE.headers, ...others[1] } })).text, SCRIPT);
  });

  await t.test('a restart keeps the child, unless the options change', async () => {
    let saves = 0;
    const restart = async (text) => {
      // Vite may take a write in place for two changes, and restart twice.
      writeFileSync(box.path('draft'), `${text}\nconsole.log('save ${++saves}');`);
      renameSync(box.path('draft'), box.path('vite.config.js'));
      await vite.waitFor(new RegExp(`save ${saves}.*server restarted`, 's'));
      await whenUp(origin);
      assert.equal(notes(box).length, 1);
      return noteOf(box);
    };
    const first = noteOf(box);
    assert.equal((await restart(config('{ port: 0 }'))).pid, first.pid);
    const second = await restart(config(`{ port: ${first.port}, base: 'tools', auth: false }`));
    assert.deepEqual([second.port, second.pid === first.pid], [first.port, false]);
    assert.equal(await mcpStatus(`${origin}/tools/__mcp`, {}), 403);
    assert.equal(await mcpStatus(`${origin}/tools/__mcp`, { origin }), 200);
    const tab = await page.context().newPage();
    await tab.goto(`${origin}/still.html`);
    await rows(panelIn(tab), 'dig').waitFor();
    assert.equal(
      await tab.evaluate(async () => (await fetch('/tools/__mcp', { method: 'POST' })).status),
      403,
    );
  });

  await t.test('nothing outlives a killed Vite', async () => {
    box.watch(vite.pid);
    vite.kill('SIGKILL');
    await until('its end', () => !notes(box).length && !readdirSync(join(box.orielHome, 'hooks')).length);
  });

  await t.test('a build has not a byte of it', async () => {
    const build = async (name) => {
      const { code, stdout } = await box.run([
        NODE,
        VITE,
        'build',
        '-c',
        `${name}.config.js`,
        '--outDir',
        name,
      ]);
      assert.deepEqual([code, /Oriel/.test(stdout)], [0, false]);
      const files = readdirSync(box.path(name), { recursive: true }).filter((file) => file.includes('.'));
      return files.sort().map((file) => [file, readFileSync(box.path(name, file), 'utf8')]);
    };
    const [ours, bare] = await Promise.all([build('vite'), build('bare')]);
    assert.equal(ours.length, 3);
    assert.deepEqual(ours, bare);
  });
});

test('an Express server', async (t) => {
  const box = await project(t);
  const example = docsBlock('mounts.md', 'server.js');
  const start = async (code, env) => {
    const port = await freePort();
    writeFileSync(box.path(`${port}.js`), code);
    const server = box.spawn([oldestNode(), `${port}.js`], { env: { PORT: `${port}`, ...env } });
    return Object.assign(server, { origin: `http://localhost:${port}` });
  };

  await t.test('is off in production', async () => {
    const server = await start(example, { NODE_ENV: 'production' });
    assert.equal((await whenUp(server.origin)).text, '<!doctype html><title>Shop</title><h1>Hello</h1>');
    assert.equal((await send(`${server.origin}/__oriel/__mcp`)).status, 404);
    assert.equal(processTree(server.pid).length, 1);
  });

  await t.test('stops on options that cannot be used', async () => {
    const taken = new URL(await listen(box, () => {})).port;
    for (const [options, why] of [
      ['{ agent: { readOnyl: true } }', /readOnyl.*readOnly/],
      [`{ port: ${taken} }`, /is in use/],
      ['{ port: 70000 }', /`port` must be/],
      ['{ base: "/" }', /`base` must be/],
    ]) {
      const server = await start(example.replace('oriel()', `oriel(${options})`));
      assert.equal((await server.closed).code, 1);
      assert.match(server.stderr, why);
    }
  });

  await t.test('finds the same place however a page is written, and recovers from a lost child', async () => {
    const pages = [
      '\ufeff<!DOCTYPE html>\r\n<!-- <head> -->\n<HTML a=\'>\'><HEAD lang="é">@<script></script>',
      '<!doctype html><html>@<header>é</header>',
      '<!doctype html>\n@<title>a</title>',
      '@text',
    ];
    const routes = `
      app.get('/cut', ({ query }, response) => {
        const bytes = Buffer.from(query.html);
        response.writeHead(200, ['Content-Type', 'text/html', 'Content-Length', bytes.length, 'A', 1, 'A', 2]);
        for (let at = 0; at < bytes.length; at += +query.size) response.write(bytes.subarray(at, at + +query.size));
        response.end();
      });
      app.get('/json', (_, response) => response.json('<head>'));
      await`;
    const server = await start(example.replace('oriel()', 'oriel({ port: 0 })').replace('await', routes));
    await whenUp(server.origin);
    for (const page of pages) {
      for (const size of [1, 2, 3, 7, 16, 1000]) {
        const query = new URLSearchParams({ html: page.replace('@', ''), size });
        const { text, headers } = await send(`${server.origin}/cut?${query}`, AS_PAGE);
        assert.deepEqual([text.replace(SCRIPT, '@'), headers.a], [page, '1, 2']);
      }
    }
    assert.equal((await send(`${server.origin}/json`, AS_PAGE)).text, '"<head>"');
    const fetched = await send(server.origin, { headers: { ...AS_PAGE.headers, 'sec-fetch-dest': 'empty' } });
    assert.doesNotMatch(fetched.text, SCRIPT);

    process.kill(noteOf(box).pid, 'SIGKILL');
    assert.match((await send(server.origin, AS_PAGE)).text, /Hello/);
    await server.waitFor(/starting it again/);
    assert.equal(await mcpStatus(`${server.origin}/__oriel/__mcp`, bearer(box)), 200);
    server.kill('SIGTERM');
    await until('its end', () => !notes(box).length);
  });

  await t.test('joins a server, for an Angular SSR app under a strict policy', async () => {
    const bundle = join(dirname(await built('development', SSR_SHOP)), 'server/server.mjs');
    const joined = await servePanel(box, ['--port', '0', '--root', SSR_SHOP]);
    const page = await newPage(box, await personsBrowser(box));
    await page.goto(joined.link);
    await page.getByRole('button', { name: 'Filters and keys' }).waitFor();
    const policy = "default-src 'self'; script-src 'self' 'unsafe-inline'; frame-src 'none'; img-src data:";
    const options = JSON.stringify({ root: SSR_SHOP, agent: { readOnly: true } });
    const server = await start(`
      import express from 'express';
      import { oriel } from 'oriel/express';
      import { reqHandler } from ${JSON.stringify(bundle)};
      const devtools = oriel(${options});
      const guard = (_, response, next) => response.set('content-security-policy', "${policy}") && next();
      await devtools.ready;
      express().use(express.json(), guard, devtools, reqHandler).listen(process.env.PORT, '127.0.0.1');`);
    await server.waitFor(new RegExp(`joined ${joined.url}`));
    await whenUp(`${server.origin}/api/stock`);
    await page.goto(server.origin);
    await panelIn(page).getByRole('link', { name: 'Use that sign-in here' }).click();
    await panelIn(page).getByRole('button', { name: 'Filters and keys' }).waitFor();

    const call = await agentAt(box, `${server.origin}/__oriel/__mcp`);
    const { id } = await appPage(call);
    await assert.rejects(call('set_ssr_override', { kind: 'client-render', pattern: '/' }), /read-?only/i);
    const viaStdio = (await agentIn(box, { root: SSR_SHOP })).call;
    for (const ask of [call, await agentAt(box, `${joined.url}__mcp`), viaStdio]) {
      assert.deepEqual((await ask('list_pages', { idsOnly: true })).pages, [{ id }]);
      const render = (await ask('list_ssr_requests')).requests.find(({ url }) => url === '/');
      assert.deepEqual([render.renderMode, render.page], ['server', id]);
    }
    assert.match((await call('list_components')).outline.join(), /Home .*\(hydrated\)/);

    server.kill('SIGKILL');
    await until('the end of its child alone', () => notes(box).length === 1);
    assert.equal(noteOf(box).pid, joined.process.pid);
  });
});

test('an Analog app', async (t) => {
  const box = await project(t);
  const root = copyOf(box, join(ROOT, 'examples/analog-shop'));
  const config = readFileSync(join(root, 'vite.config.ts'), 'utf8').replace(
    'plugins: [',
    "cacheDir: '.vite', server: { watch: null, fs: { strict: false } }, plugins: [oriel({ port: 0 }),",
  );
  writeFileSync(join(root, 'vite.config.ts'), `import { oriel } from 'oriel/vite';\n${config}`);
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const command = [NODE, 'node_modules/vite/bin/vite.js', '--host', '127.0.0.1', '--port', `${port}`];
  const vite = box.spawn(command, { cwd: root, env: NG_ENV });
  const page = await newPage(box, await personsBrowser(box));
  await whenUp(`${origin}/about`);
  await page.goto(`${origin}/products/1`, { timeout: 120_000 });

  const call = await agentAt(box, `${origin}/__oriel/__mcp`);
  const { id } = await appPage(call);
  await panelIn(page).getByLabel('Sign-in link').fill(SIGN_IN_LINK.exec(vite.stdout)[0]);
  await panelIn(page).getByRole('button', { name: 'Filters and keys' }).waitFor();
  assert.match(JSON.stringify(await call('analog_inspect_page', { page: id })), /\[id\]\.page\.ts/);
  const served = JSON.stringify(await call('analog_list_server_calls'));
  assert.match(served, /products\/1/);
  assert.doesNotMatch(served, /__oriel/);
  await page.evaluate(() => document.body.append(document.createElement('button')));
  assert.match(JSON.stringify(await call('check_accessibility', { page: id })), /button-name/);
  await call('set_ssr_override', { kind: 'client-render', pattern: '/about' });
  const { text: shell } = await send(`${origin}/about`, AS_PAGE);
  assert.deepEqual([SCRIPT.test(shell), shell.includes('ng-server-context')], [true, false]);
  assert.equal((await call('analog_run_api', { path: '/api/orders' })).status, 200);
});
