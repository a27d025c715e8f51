import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import axe from 'axe-core';
import { converse, faulty, forecast } from './support/faulty.mjs';
import { library, visit } from './support/library.mjs';
import { drawer, follow, launchBrowser, openPanel, press, servePanel } from './support/panel.mjs';
import { sendJson, serveMock } from './support/proxy.mjs';
import { Sandbox } from './support/sandbox.mjs';
import { calls } from './support/store.mjs';

const box = new Sandbox({ OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' });
const MARKUP = '<img src=x onerror=alert(1)>';
let browser, collector, page, url;

before(async () => {
  await visit(box, 1);
  await visit(box, 2);
  const steps = [forecast({ city: MARKUP }), forecast({ city: 7 }), forecast()];
  await converse(box, faulty('stdout-log', 'failed-call'), steps);
  await converse(box, faulty('crash'), [forecast()]);
  const [command, ...args] = library();
  collector = await serveMock(box, ({ response }) => sendJson(response, {}));
  const config = {
    otlp: { endpoint: collector.origin },
    servers: { library: { command, args } },
    check: { skip: ['slow-call'] },
  };
  writeFileSync(box.path('oriel.config.json'), JSON.stringify(config));
  browser = await launchBrowser();
  ({ page, url } = await openPanel(box, browser));
});

after(async () => {
  await box.close();
  await browser?.close();
});

/** Nothing serious for axe, and no overflow. SCREENSHOTS names a folder for pictures. */
async function inspect(name) {
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ['dark', 420],
    ['light', 1440],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    if (process.env.SCREENSHOTS) {
      mkdirSync(process.env.SCREENSHOTS, { recursive: true });
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${colorScheme}.png`) });
    }
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
  }
  const { violations } = await page.evaluate(() => window.axe.run());
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
}

test('Problems lists the run, worst first, and leads to the frame', async () => {
  await follow(page, 'Problems');
  const problems = page.getByRole('article');
  await problems.first().waitFor();
  assert.deepEqual(await problems.locator('footer code').allTextContents(), [
    'crash',
    'stdout-log',
    'unanswered',
    'input-schema',
    'failed-call',
    'failed-call',
  ]);
  assert.match(await problems.first().textContent(), /the weather database is gone/);
  const log = problems.nth(1);
  assert.equal(await log.locator('pre').textContent(), `looking up ${MARKUP}`);
  assert.match(await log.textContent(), /3 times/);
  assert.match(
    await log.getByRole('link', { name: /Transports/ }).getAttribute('href'),
    /2025-11-25\/basic\/transports#stdio$/,
  );
  await inspect('problems');

  await problems.nth(3).getByRole('link', { name: /frame/ }).click();
  await drawer(page).getByRole('heading', { name: 'forecast' }).waitFor();
  await page.goto(`${url}#view=problems&session=1`);
  await page.getByText('No problems').waitFor();
});

test('Compare holds a session against the one before it', async () => {
  await page.goto(`${url}#view=compare&session=2`);
  const region = (name) => page.getByRole('region', { name, exact: true });
  await region('Tools').getByText('3 changes, 2 breaking').waitFor();
  assert.match(await region('Tools').textContent(), /inputSchema\.shelf may no longer be "maps" breaking/);
  await region('Results').getByText('0 the same, 3 different').waitFor();
  await page.getByLabel('Paths to ignore').fill('**.checkedAt');
  await page.keyboard.press('Enter');
  await region('Results').getByText('1 the same, 2 different, 2 alike but for masked values').waitFor();
  assert.match(
    await region('Error rates and latency').getByRole('row', { name: /lend/ }).textContent(),
    /0% → 100%/,
  );
  await inspect('compare');

  await press(page, 'Swap the sessions');
  await region('Tools').getByText('may now be "maps"').waitFor();
  await follow(region('Results'), 'lend');
  await drawer(page).getByRole('table', { name: 'Differences' }).waitFor();
});

test('a call is edited and sent again, and one that writes asks first', async () => {
  const open = async (tool) => {
    const call = (await calls(box, 'session:1', `tool:${tool}`)).at(-1);
    await page.goto(`${url}#session=1&call=${call.id}&tab=resend`);
    await drawer(page).getByRole('heading', { name: tool }).waitFor();
  };
  const [outcome, editor] = [
    page.getByRole('region', { name: 'Outcome' }),
    page.getByRole('textbox', { name: 'Arguments' }),
  ];
  await open('find');
  assert.equal(await editor.inputValue(), '{\n  "title": "Ulysses",\n  "shelf": "fiction"\n}');
  await editor.fill('');
  // Digits and brackets are keys of the page too.
  await editor.pressSequentially('{"title": "1984]"');
  await press(drawer(page), 'Send');
  await outcome.getByText(/not JSON/).waitFor();
  await editor.fill('{"title": "1984"}');
  await press(drawer(page), 'Send');
  await outcome.getByRole('row', { name: /content\[0\]\.text.*Ulysses: 7.*1984: 4/ }).waitFor();
  await inspect('resend');

  await open('account');
  await press(drawer(page), 'Send');
  await outcome.getByText(/holds a masked value/).waitFor();

  const loans = () => readFileSync(box.path('loans.txt'), 'utf8');
  await open('lend');
  await editor.fill('{"title": "Dune"}');
  await press(drawer(page), 'Send');
  await outcome.getByText(/does not mark this tool read-only/).waitFor();
  assert.equal(loans(), 'Emma\n');
  await press(outcome, 'Run lend for real');
  await outcome.getByRole('cell', { name: '"Lent Dune."' }).waitFor();
  assert.equal(loans(), 'Emma\nDune\n');
});

test('a session is sent as spans, after the page has said where to', async () => {
  await page.goto(`${url}#session=1`);
  await press(page, 'Send spans');
  const dialog = page.getByRole('dialog');
  assert((await dialog.textContent()).includes(`${collector.origin}/v1/traces`));
  await inspect('spans');
  assert.equal(collector.seen.length, 0);
  await press(dialog, 'Send');
  const { length } = await calls(box, 'session:1');
  await page.getByText(`Sent ${length} spans`).waitFor();
  assert.equal(collector.seen[0].message.resourceSpans[0].scopeSpans[0].spans.length, length);
});

test('a read-only server sends nothing', async () => {
  const { url } = await servePanel(box, ['--port', '0', '--read-only', '--no-auth']);
  const post = (route, body) =>
    fetch(`${url}api/panel/${route}`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', origin: new URL(url).origin },
      body: JSON.stringify(body),
    });
  const [{ id }] = await calls(box, 'tool:find');
  const about = await (await post('about', {})).json();
  assert.deepEqual([about.servers, about.collector], [null, null]);
  assert.equal((await post('spans', { session: 1 })).status, 403);
  assert.equal(
    (await post('resend', { call: id, arguments: '{}', server: 'library', allow: [] })).status,
    403,
  );
});
