// Every view of the panel, on one recorded run.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import axe from 'axe-core';
import { drawer, follow, launchBrowser, openPanel, press, rows } from './support/panel.mjs';
import { Sandbox } from './support/sandbox.mjs';
import { recordScene, SECRET } from './support/scene.mjs';
import { until } from './support/until.mjs';

const box = new Sandbox();
let browser, page, url, idOf;

before(async () => {
  await box.text('demo');
  idOf = await recordScene(box);
  browser = await launchBrowser();
  const options = {
    permissions: ['clipboard-read', 'clipboard-write'],
    viewport: { width: 1440, height: 1200 },
  };
  ({ page, url } = await openPanel(box, browser, options));
});
after(() => box.close().finally(() => browser.close()));

/** Loads the page anew, as a link does. */
async function visit(hash) {
  await page.goto('about:blank');
  await page.goto(`${url}#${hash}`);
  await page.locator('.row[role=option], .tile').first().waitFor();
}
const hash = () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));
const sees = (scope, text) => scope.getByText(text).first().waitFor();
const names = () => rows(page).locator('.c-name').allInnerTexts();
const listsOnly = async (...expected) =>
  until(`rows ${expected}`, async () => String(await names()) === String(expected));
const clipboard = () => page.evaluate(() => navigator.clipboard.readText());

test('opens on the newest run, with its sessions and every kind of entry', async () => {
  await visit('');
  const sidebar = page.getByRole('navigation', { name: 'Runs and sessions' });
  assert.match(
    await sidebar.getByRole('link', { name: /^billing/ }).innerText(),
    /exit 3\s+2 calls\s+1 failed\s+MCP 2025-11-25/,
  );
  assert.match(
    await rows(page, 'burn').innerText(),
    /kitchen\s+burn\s+The toast is burnt\.\s+error\s+\d+ B\s+\d+ B\s+~\d+\s+[\d.]+ m?s/,
  );
  await rows(page, 'sampling/createMessage').getByRole('img', { name: 'server to client' }).waitFor();
  for (const name of ['initialized', 'progress', 'stderr']) assert((await names()).includes(name), name);
  assert(!(await names()).includes('get_forecast'));
  const colour = (name) =>
    rows(page, name)
      .first()
      .locator('.server')
      .evaluate((it) => getComputedStyle(it, '::before').backgroundColor);
  assert.equal(new Set(await Promise.all(['everything', 'kitchen', 'billing'].map(colour))).size, 3);

  await sidebar.getByRole('link', { name: /^billing/ }).click();
  await page.getByText(/^Crashed:/).click();
  await sees(page.getByRole('group'), 'the ledger is locked');
  await sidebar.getByRole('link', { name: /^oriel-demo/ }).click();
  await rows(page, 'get_forecast').first().waitFor();
});

test("the tools' links open a call of an older run, a session and a filter", async () => {
  await visit(`call=${await idOf('tool:draw_chart')}`);
  await drawer(page).getByRole('heading', { name: 'draw_chart' }).waitFor();
  assert.match(
    await page.getByRole('listbox').getByRole('option', { selected: true }).innerText(),
    /draw_chart/,
  );
  await visit(`session=${(await box.json('sessions', 'server:billing'))[0].id}`);
  assert.deepEqual(new Set(await rows(page).locator('.c-server').allInnerTexts()), new Set(['billing']));
  await visit(`filter=${encodeURIComponent('tool:burn,get_tides status:failed')}`);
  await listsOnly('get_tides', 'burn');
  await visit('call=999999');
  await sees(drawer(page), 'there is no call 999999');
});

test('filters by text, status, kind, time and the filter language, and Back undoes each', async () => {
  await visit('');
  const filter = page.getByRole('textbox', { name: 'Filter' });
  await filter.fill('TOAST');
  await listsOnly('burn');
  await filter.fill(SECRET);
  await sees(page, 'Nothing matches in this run');
  await filter.fill('staus:failed');
  await sees(page.getByRole('alert'), 'Did you mean status:failed?');
  await filter.fill('server:kitchen,billing');
  await page.getByLabel('Status').selectOption('failed');
  await listsOnly('burn', 'crash');
  await page.getByLabel('Status').selectOption('');
  await page.getByLabel('Kind').selectOption('stderr');
  await listsOnly('stderr', 'stderr');
  await page.goBack();
  await page.goBack();
  await listsOnly('burn', 'crash');
  await page.reload();
  await listsOnly('burn', 'crash');
  assert.equal(await filter.inputValue(), 'server:kitchen,billing');

  await press(page, 'Clear the filters');
  const strip = await page.getByRole('img', { name: 'Calls over time' }).boundingBox();
  await page.mouse.move(strip.x + strip.width * 0.97, strip.y + 5);
  await page.mouse.down();
  await page.mouse.move(strip.x + strip.width + 20, strip.y + 5);
  await page.mouse.up();
  await until(
    'the last call alone',
    async () => (await names()).includes('crash') && !(await names()).includes('initialize'),
  );
  assert(hash().since < hash().until);
});

test('the JSON tree searches, opens JSON in text, and copies values and paths', async () => {
  await visit(`call=${await idOf('tool:get-structured-content')}`);
  const response = drawer(page).getByRole('region', { name: 'Response' });
  await sees(drawer(page).getByRole('region', { name: 'Request' }), 'Chicago');
  await drawer(page).getByLabel('Find in the payload').fill('DRIZZLE');
  await sees(drawer(page), '1/2');
  await press(response, 'Copy the path');
  assert.equal(await clipboard(), '$.result.content[0].text.conditions');
  await press(drawer(page), 'Next match');
  await sees(response, '$.result.structuredContent.conditions');
  await press(response, 'Copy the value');
  assert.equal(await clipboard(), 'Light rain / drizzle');

  await press(drawer(page), 'Differences');
  await sees(drawer(page), '4 differences');
  assert.match(await drawer(page).locator('[data-change=removed]').innerText(), /^location:\s+Chicago/);
  assert.equal(await response.locator('[data-change=added]').count(), 3);
});

test('the drawer shows content, the schema, progress, cancellation and HTTP', async () => {
  await visit(`call=${await idOf('tool:get-tiny-image')}&tab=content`);
  await until('the image', () =>
    drawer(page)
      .locator('img')
      .evaluate((image) => image.naturalWidth > 0),
  );
  assert.equal(await drawer(page).getByRole('link', { name: 'HTTP' }).count(), 0);
  await rows(page, 'simmer').click();
  await follow(drawer(page), 'Schema');
  await sees(drawer(page), 'Answers after a silent wait.');
  await follow(drawer(page), 'HTTP');
  assert.match(
    await drawer(page).getByRole('region', { name: 'Response headers' }).innerText(),
    /HTTP 200[\s\S]*content-type/,
  );
  await rows(page, 'trigger-long').click();
  await follow(drawer(page), 'Events');
  await sees(drawer(page), '1 of 2');
  await drawer(page).getByRole('link', { name: 'cancelled' }).waitFor();
});

test('a secret reaches the page only on a click, and then the bytes are exact', async () => {
  const [call] = await box.json('calls', 'tool:echo');
  const bodies = [];
  const keep = (response) => bodies.push(response.text().catch(() => ''));
  page.on('response', keep);
  await visit(`call=${call.id}`);
  await follow(drawer(page), 'Bytes');
  await sees(drawer(page), '1 masked');
  page.off('response', keep);
  assert(!(await Promise.all(bodies)).join().includes(SECRET));

  await press(drawer(page), '[redacted]');
  await sees(drawer(page), SECRET);
  const download = page.waitForEvent('download');
  await press(drawer(page).getByRole('region', { name: 'Request bytes' }), 'Save');
  const frames = await box.json('frames', call.session, '--reveal');
  assert.equal(
    readFileSync(await (await download).path(), 'utf8'),
    frames.find((frame) => frame.call === call.id).text,
  );
  await press(drawer(page), 'Hex');
  await sees(drawer(page), '000000 7b 22');

  await follow(drawer(page), 'Payload');
  await rows(page, 'second').click();
  await sees(drawer(page), 'Echo: second');
  await rows(page, 'first').click();
  await sees(drawer(page), 'Echo: first');
  assert(!(await drawer(page).innerText()).includes(SECRET));
});

test('two calls are compared by structure, but for their masked values', async () => {
  await visit('');
  await rows(page, 'first').click();
  await rows(page, 'second').click({ modifiers: ['Shift'] });
  const table = page.getByRole('table', { name: 'Differences' });
  await table.waitFor();
  const lines = await table.locator('tbody tr').allInnerTexts();
  assert.deepEqual(
    lines.map((line) => line.replace(/\s+/g, ' ').trim()),
    [
      'Request 1 difference, 1 masked value not compared',
      '$.params.arguments.message "first" "second"',
      '$.params.arguments.password Masked values are not compared.',
      'Response 1 difference',
      '$.result.content[0].text "Echo: first" "Echo: second"',
    ],
  );
});

test('the timeline replays: rewind, step, scrub, speed, play and pause', async () => {
  await visit('view=timeline&filter=tool:simmer,burn,crash');
  const position = page.getByRole('slider', { name: 'Position' });
  const isAt = (index) =>
    until(`event ${index}`, async () => (await position.inputValue()) === String(index));
  const labels = await rows(page).locator('.wire-label').allInnerTexts();
  assert.deepEqual(
    labels.slice(2).map((text) => text.replace(/\s+/, ' ')),
    ['burn error', 'simmer ok', 'crash', 'crash abandoned'],
  );
  await press(page, 'Rewind');
  await isAt(0);
  assert.equal(await page.locator('.row.ahead').count(), 5);
  await press(page, 'Step forward');
  await isAt(1);
  await position.fill('3');
  await press(page, 'Step back');
  await isAt(2);
  await page.getByLabel('Speed').selectOption('0.1');
  await press(page, 'Play');
  await press(page, 'Pause');
  await isAt(2);
  await page.getByLabel('Speed').selectOption('16');
  await press(page, 'Play');
  await isAt(5);
  await page.getByRole('button', { name: 'Play' }).waitFor();
  await visit('view=timeline');
  await rows(page, /session ended.*billing.*status 3/).waitFor();
});

test('the waterfall shows overlap and gaps, and zooms and pans', async () => {
  await visit('view=waterfall&filter=tool:simmer,burn,crash');
  const bar = (name) => rows(page, name).locator('.bar').boundingBox();
  const [simmer, burn, crash] = [await bar('simmer'), await bar('burn'), await bar('crash')];
  assert(burn.x < simmer.x + simmer.width && crash.x > simmer.x + simmer.width + 20);
  await press(page, 'Zoom out');
  const small = await until(
    'a shorter bar',
    async () => (await bar('simmer')).width < simmer.width * 0.7 && bar('simmer'),
  );
  await page.mouse.move(small.x + 5, small.y + 5);
  await page.mouse.down();
  await page.mouse.move(small.x + 105, small.y + 5);
  await page.mouse.up();
  await until('a moved bar', async () => Math.abs((await bar('simmer')).x - small.x - 100) < 2);
  assert.equal(hash().call, undefined);
  await page.keyboard.down('Control');
  for (let turn = 0; turn < 8; turn++) await page.mouse.wheel(0, -100);
  await page.keyboard.up('Control');
  await rows(page, 'crash').waitFor({ state: 'detached' });
  await press(page, 'Fit rows');
  await rows(page, 'crash').waitFor();
});

test('the overview agrees with `oriel stats`, and leads to the calls', async () => {
  await visit('view=overview');
  const tool = (name) => page.getByRole('table', { name: 'Tools' }).getByRole('row', { name });
  const stats = (await box.json('stats', 'run:last')).flatMap((it) => it.rows ?? it);
  const { p50Ms, meanResponseBytes } = stats.find((row) => row.tool === 'simmer');
  assert.match(
    await tool('simmer').innerText(),
    new RegExp(`1\\s+0%\\s+${p50Ms.toFixed(0)} ms / .*\\s+${meanResponseBytes} B`),
  );
  assert.match(
    await page.getByRole('region', { name: 'Tool definitions' }).innerText(),
    /kitchen\s+~\d+ for 7 tools/,
  );
  await follow(tool('burn'), '100%');
  await listsOnly('burn');
});

test('the keyboard alone filters, selects, compares, reads and switches views', async () => {
  await visit('');
  const keys = async (...all) => {
    for (const key of all) await page.keyboard.press(key);
  };
  await keys('/');
  await page.keyboard.type('tool:echo');
  await listsOnly('echo', 'echo');
  await keys('Enter', 'Home');
  await sees(drawer(page), 'Echo: first');
  await keys('d', 'ArrowDown', 'Enter');
  await sees(drawer(page), 'Masked values are not compared.');
  await keys('Escape', 'ArrowDown');
  await sees(drawer(page), 'Echo: second');
  const tree = drawer(page).getByRole('tree', { name: 'Response' });
  await until('the tree to have the focus', async () => {
    await keys('Tab');
    return tree.evaluate((it) => it === document.activeElement);
  });
  await keys('ArrowDown', 'ArrowRight', 'ArrowLeft', 'p');
  await tree.getByRole('treeitem', { name: /^content/, expanded: false }).waitFor();
  assert.equal(await clipboard(), '$.result.content');
  await keys(']');
  assert.equal(hash().tab, 'content');
  await keys('Escape', '3');
  await drawer(page).waitFor({ state: 'detached' });
  assert.equal(hash().view, 'waterfall');
  await keys('?');
  await sees(page.getByRole('dialog'), 'slower:500ms');
});

test('the theme follows the system until one is chosen, which is remembered', async () => {
  const isDark = () =>
    page.evaluate(() => getComputedStyle(document.body).backgroundColor !== 'rgb(255, 255, 255)');
  await visit('');
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.equal(await isDark(), true);
  await press(page, 'Theme: system');
  await visit('');
  assert.equal(await isDark(), false);
  await press(page, 'Theme: light');
  await press(page, 'Theme: dark');
});

for (const [colorScheme, width] of [
  ['light', 1440],
  ['dark', 1440],
  ['dark', 400],
]) {
  test(`axe finds nothing serious, and nothing overflows: ${colorScheme}, ${width} px`, async () => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const [echo, burn] = [await idOf('tool:echo'), await idOf('tool:burn')];
    const places = [
      ...['stream', 'timeline', 'waterfall', 'overview'].map((view) => `view=${view}`),
      ...['content', 'schema', 'http', 'bytes'].map((tab) => `call=${burn}&tab=${tab}`),
      `call=${echo}`,
      `call=${echo}&diff=${burn}`,
      `call=${await idOf('status:cancelled')}&tab=events`,
      `session=${(await box.json('sessions', 'server:billing'))[0].id}`,
    ];
    const problems = [];
    for (const place of places) {
      await visit(place);
      await page.getByRole('button', { name: 'Pin' }).waitFor();
      await page.locator('[aria-busy=true]').waitFor({ state: 'detached' });
      await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => window.axe.run());
      for (const { id, nodes } of violations.filter(({ impact }) =>
        ['serious', 'critical'].includes(impact),
      )) {
        problems.push(`${place}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
      }
      const outside = await page.evaluate(() =>
        [...document.querySelectorAll('a, button, input, select, td')]
          .filter((it) => it.getBoundingClientRect().right > innerWidth)
          .map((it) => it.outerHTML),
      );
      problems.push(...outside.map((html) => `${place}: off screen: ${html}`));
    }
    assert.deepEqual(problems, []);
  });
}
