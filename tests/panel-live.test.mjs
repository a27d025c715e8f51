// The panel while things change: live traffic, restarts, managing recordings, and payloads that are hostile.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { connect } from './support/clients.mjs';
import {
  drawer,
  follow,
  launchBrowser,
  newPage,
  openPanel,
  press,
  rows,
  SIGN_IN_LINK,
  servePanel,
} from './support/panel.mjs';
import { ORIEL } from './support/paths.mjs';
import { serveMock } from './support/proxy.mjs';
import { ask, echoCalls, initialize, MIRROR, puppet, request, tapPuppet, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { CTRL_C, inTerminal } from './support/terminal.mjs';
import { until } from './support/until.mjs';

const browser = await launchBrowser();
after(() => browser.close());

const echoes = (from, count) =>
  Array.from({ length: count }, (_, i) => toolCall(from + i, 'echo', { text: `n${from + i}.` })).join('');
const topRow = (page) =>
  page.getByRole('listbox').evaluate((list) => {
    const { x, y } = list.getBoundingClientRect();
    return document.elementFromPoint(x + 20, y + 13).closest('[role=option]').id;
  });

test('with no traffic it shows the line for a config, which works as it stands', async (t) => {
  const box = sandbox(t);
  const { page } = await openPanel(box, browser);
  const { command, args, env } = JSON.parse(`{${await page.getByText('"command":').innerText()}}`);
  assert.deepEqual(env, { ORIEL_HOME: box.orielHome });
  const client = await connect(box, 'v1', [command, ...args.slice(0, args.indexOf('--') + 1), ...puppet()]);
  await client.callTool('echo', { text: 'at last' });
  await rows(page, 'at last').waitFor();
});

test('a pending call ticks, times out and is answered, and filters follow it', async (t) => {
  const box = sandbox(t);
  const tap = await tapPuppet(box, { flags: ['--call-timeout', '4s'] });
  await ask(tap, initialize());
  const { page } = await openPanel(box, browser);
  await rows(page, 'initialize').waitFor();
  tap.write(toolCall(1, 'hold'));
  const took = () => rows(page, 'hold').locator('.c-took').innerText();
  const first = await took();
  await until('a tick', async () => (await took()) !== first);
  await rows(page, /hold.*timeout/).click();
  await drawer(page).getByText('Waiting for the response').waitFor();
  await page.getByLabel('Status').selectOption('failed');
  await rows(page, 'initialize').waitFor({ state: 'detached' });
  await ask(tap, toolCall(2, 'release'));
  await page.getByText('Nothing matches').waitFor();
  await drawer(page).getByText('held').waitFor();

  tap.write(toolCall(3, 'hold'));
  await until('the call to be stored', async () => (await box.json('calls', 'tool:hold')).length === 2);
  tap.kill('SIGKILL');
  await rows(page, /hold.*abandoned/).waitFor();
});

test('the stream follows, stays put once scrolled, and reaches both ends of a long run', async (t) => {
  const box = sandbox(t);
  const tap = await tapPuppet(box);
  await ask(tap, initialize());
  const { page } = await openPanel(box, browser);
  tap.write(echoes(1, 300));
  await rows(page, 'n300.').hover();
  const atEnd = await topRow(page);
  await page.mouse.wheel(0, -520);
  await page.getByRole('button', { name: 'Latest' }).waitFor();
  const scrolled = await until('the scroll to settle', async () => {
    const row = await topRow(page);
    await page.waitForTimeout(300);
    return row !== atEnd && row === (await topRow(page)) && row;
  });
  tap.write(echoes(301, 4700));
  await page.getByText('5,001 calls').first().waitFor();
  await box.text('demo');
  await page.getByRole('link', { name: /^oriel-demo/ }).waitFor();
  assert.equal(await topRow(page), scrolled);
  assert(Number(await rows(page).first().getAttribute('aria-setsize')) <= 3000);
  assert((await rows(page).count()) < 60);

  await press(page, 'Latest');
  await rows(page, 'n5000.').waitFor();
  tap.write(echoes(5001, 50));
  await rows(page, 'n5050.').waitFor();
  await page.getByRole('listbox').press('Home');
  await rows(page, 'initialize').waitFor();
  await until('the end, by scrolling', async () => {
    await page.getByRole('listbox').evaluate((list) => list.scrollBy(0, 20_000));
    return rows(page, 'n5050.').count();
  });
  const numbers = (await rows(page).allInnerTexts()).map((text) => Number(/n(\d+)\./.exec(text)[1]));
  assert.deepEqual(
    numbers,
    numbers.map((_, index) => numbers[0] + index),
  );
});

test('a long search shows progress, can be stopped, and says "nothing" only at its end', async (t) => {
  const box = sandbox(t);
  await box.run(tapped(MIRROR), { input: toolCall(0, 'echo', { text: 'needle' }) + echoCalls(100_000) });
  const { page } = await openPanel(box, browser);
  await rows(page).first().waitFor();
  // Each step of the search waits here, however quick the machine is.
  const gate = Promise.withResolvers();
  await page.route('**/api/panel/rows', async (route) => {
    if (route.request().postDataJSON().before) await gate.promise;
    await route.continue();
  });
  await page.getByRole('textbox', { name: 'Filter' }).fill('needle');
  await page.getByText(/Searching, [\d,]+ entries to go/).waitFor();
  await press(page, 'Stop');
  gate.resolve();
  await page.getByText(/Stopped, with [\d,]+ entries not searched/).waitFor();
  assert.equal(await page.getByText('Nothing matches').count(), 0);
  await press(page, 'Continue');
  await rows(page, 'needle').waitFor();
});

test('after a restart, the page is still signed in and catches up, also under --base', async (t) => {
  const box = sandbox(t);
  const tap = await tapPuppet(box);
  tap.write(initialize() + toolCall(1, 'hold'));
  const { page, process, url } = await openPanel(box, browser, { flags: ['--port', '0', '--base', 'tools'] });
  await page.goto(url.slice(0, -1));
  await rows(page, /hold.*pending/).waitFor();
  process.kill('SIGKILL');
  await page.getByText('Reconnecting').waitFor();
  await ask(tap, toolCall(2, 'release'));
  await servePanel(box, ['--port', new URL(url).port, '--base', 'tools']);
  await rows(page, /hold.*ok/).waitFor();
  await rows(page, 'release').waitFor();
  await page.getByText('Reconnecting').waitFor({ state: 'detached' });
});

test('sessions are pinned, exported, deleted, and imported by a drop', async (t) => {
  const box = sandbox(t);
  await box.text('demo');
  const { page } = await openPanel(box, browser);
  await page.getByRole('link', { name: /^demo-weather/ }).click();
  await page.getByRole('heading', { name: 'demo-weather' }).waitFor();
  await press(page, 'Pin');
  await page.getByRole('heading', { name: 'Pinned' }).waitFor();
  assert.deepEqual(
    (await box.json('sessions', 'is:pinned')).map(({ server }) => server),
    ['demo-weather'],
  );

  const exported = async (format) => {
    const download = page.waitForEvent('download');
    await press(page, 'Export');
    await press(page.getByRole('dialog'), format);
    return readFileSync(await (await download).path(), 'utf8');
  };
  assert.equal(JSON.parse(await exported('HAR')).log.entries.length, 7);
  const recording = await exported('Recording');
  assert(recording.includes('[redacted]') && !recording.includes('demo-4f9a'));

  await press(page, 'Delete');
  await press(page, 'Delete for good');
  await rows(page, 'search_notes').waitFor();
  await rows(page, 'get_forecast').first().waitFor({ state: 'detached' });
  assert.deepEqual(
    (await box.json('sessions')).map(({ server }) => server),
    ['demo-notes'],
  );

  const drop = (content) =>
    page.evaluate((content) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([content], 'shared.jsonl'));
      document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
    }, content);
  await drop('not a recording\n'.repeat(200_000));
  await page.getByText(/Could not import shared.jsonl: .*(line 1|export|recording)/).waitFor();
  await drop(recording);
  await rows(page, 'draw_chart').waitFor();
  assert.equal((await box.json('sessions', 'is:imported')).length, 1);
});

test('hostile payloads neither run nor load anything', async (t) => {
  const box = sandbox(t);
  const remote = await serveMock(box, ({ response }) => response.end());
  const script = `window.ran=1;fetch('${remote.origin}/script')`;
  const html = `<img src="${remote.origin}/img" onerror="${script}"><script>${script}</script><a href="javascript:${script}">x</a> ![x](${remote.origin}/md)`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="${script}"><script>${script}</script><image href="${remote.origin}/svg"/></svg>`;
  const base64 = (text) => Buffer.from(text).toString('base64');
  const silence = Buffer.from(
    'RIFF\x26\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data\x02\0\0\0\x7f\x7f',
    'latin1',
  );
  const content = [
    { type: 'text', text: html },
    { type: 'image', mimeType: 'image/svg+xml', data: base64(svg) },
    { type: 'image', mimeType: 'image/png', data: `${remote.origin}/data` },
    { type: 'image', mimeType: 'text/html', data: base64(html) },
    { type: 'audio', mimeType: 'audio/wav', data: base64(silence) },
    { type: 'resource_link', name: html, uri: `javascript:${script}` },
    { type: 'resource_link', mimeType: 'image/png', uri: `${remote.origin}/link.png` },
    { type: 'resource', resource: { uri: 'ui://x', mimeType: 'text/html', text: html } },
    { type: html, [html]: { __proto__: null, constructor: 1 } },
  ];
  const input = request(1, 'tools/call', { name: html, content });
  await box.run(tapped(MIRROR, ['--name', html]), { input: `${input}${html}\n` });

  const { page, url } = await openPanel(box, browser);
  const requested = [];
  page.on('request', (request) => requested.push(request.url()));
  await rows(page).first().click();
  await follow(drawer(page), 'Content');
  await drawer(page).getByText(html).first().waitFor();
  await until('the SVG', () =>
    drawer(page)
      .locator('img')
      .first()
      .evaluate((image) => image.naturalWidth === 9),
  );
  await until('the audio', () =>
    drawer(page)
      .locator('audio')
      .evaluate((audio) => audio.readyState > 0),
  );
  for (const name of ['Bytes', 'Payload', 'Timeline', 'Waterfall', 'Overview', 'Stream']) {
    await follow(page, name);
    await page.locator('.row[role=option], .tile').first().waitFor();
    const links = await page.locator('a').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
    assert.deepEqual(
      links.filter((link) => !link.startsWith('#')),
      [],
    );
  }
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.deepEqual(remote.seen, []);
  assert.deepEqual(
    requested.filter((it) => !it.startsWith(url) && !it.startsWith('data:')),
    [],
  );
  const policy = (await fetch(url)).headers.get('content-security-policy');
  assert.match(policy, /^default-src 'none'; script-src 'self';.*require-trusted-types-for 'script'/);
  // The one way out is for the App tab, whose sandbox has a loopback port of its own.
  assert.doesNotMatch(policy.replace('; frame-src http://127.0.0.1:*;', ';'), /unsafe|\*|https?:/);
});

test('a huge result opens, pages and is searched', async (t) => {
  const box = sandbox(t);
  const items = Array.from({ length: 60_000 }, (_, id) => ({ id, label: `item-${id}.` }));
  const content = [{ type: 'text', text: JSON.stringify(items) }];
  await box.run(tapped(MIRROR), { input: request(1, 'tools/call', { name: 'dump', content }) });
  const { page } = await openPanel(box, browser);
  await rows(page, 'dump').click();
  await drawer(page).getByLabel('Find in the payload').fill('item-54321.');
  await drawer(page).getByText('$.params.content[0].text[54321].label').waitFor();
  await drawer(page).getByText('54,300 before…').click();
  await drawer(page).getByText('54,200 before…').waitFor();
  assert((await drawer(page).getByRole('treeitem').count()) < 500);
});

test('in a terminal, `oriel demo` ends in the panel with traffic flowing', async (t) => {
  const box = sandbox(t);
  const demo = box.spawn(inTerminal([ORIEL, 'demo', '--no-open', '--port', '0']));
  const [link] = await demo.waitFor(SIGN_IN_LINK);
  box.watch(demo.pid);
  const page = await newPage(box, browser);
  await page.goto(link);
  await rows(page, 'Faro').first().waitFor();
  demo.write(CTRL_C);
  assert.equal((await demo.closed).code, 0);
  const sessions = await box.json('sessions');
  assert.deepEqual(
    sessions.map(({ exitCode }) => exitCode),
    [0, 0],
  );
});
