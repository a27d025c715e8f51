// Where panels come from, and the life of the browser.

import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  buildTasks,
  EXAMPLES,
  panel,
  profilesIn,
  published,
  renderer,
  serve,
  serverOf,
  step,
  VITE,
} from './support/apps.mjs';
import { connect } from './support/clients.mjs';
import { processTree, survivors } from './support/processes.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { startServe } from './support/serve.mjs';
import { until } from './support/until.mjs';

const showsResult = (body = '') =>
  panel(
    body,
    `addEventListener('message', ({ data }) => data.params?.structuredContent && show(data.params.structuredContent.word));`,
  );
const configure = (box, config, file = 'oriel.config.json') =>
  writeFileSync(box.path(file), JSON.stringify(config));

test('panelPath reads HTML files only, as editors save them', async (t) => {
  const box = sandbox(t);
  const { render, refusal } = await renderer(box);
  writeFileSync(
    box.path('A.HTML'),
    `\ufeff${panel('', 'show(document.compatMode + " é")').replaceAll('\n', '\r\n')}`,
  );
  writeFileSync(box.path('notes.txt'), 'private');
  symlinkSync('notes.txt', box.path('link.html'));
  assert.equal((await render({ panelPath: 'A.HTML' })).text, 'CSS1Compat é');
  assert.equal(await refusal({ panelPath: 'dist/no.html' }), `there is no file ${box.path('dist/no.html')}`);
  for (const panelPath of ['notes.txt', 'link.html'])
    assert.match(await refusal({ panelPath }), /not an HTML file/);
});

test('a named panel is found upward and built, and a bad build renders nothing', async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path('app/deep'), { recursive: true });
  writeFileSync(box.path('source.html'), showsResult());
  writeFileSync(box.path('word.json'), '{ "word": "built", } // as typed');
  const path = 'built.html';
  const panels = {
    good: { path, buildCommand: 'cp source.html built.html', fixture: 'word.json' },
    broken: { path, buildCommand: 'echo out; echo err >&2; exit 3' },
    slow: { path, buildCommand: 'sleep 60 & echo $! > pid; echo begun; wait', timeoutMs: 500 },
  };
  configure(box, { panels });
  configure(
    box,
    { other: 1, panels: { old: { path: '../source.html', other: 1 } } },
    'app/.inspect-tools.json',
  );

  const readOnly = await renderer(box, ['--read-only']);
  assert.match(await readOnly.refusal({ panel: 'good' }), /there is no file/);
  const { render, refusal } = await renderer(box);
  assert.equal((await render({ panel: 'good', cwd: 'app/deep' })).text, 'built');
  assert.equal((await render({ panel: 'old', cwd: 'app/deep', fixture: { word: 'old' } })).text, 'old');
  assert.match(await refusal({ panel: 'broken' }), /failed.*3.*\nout\nerr$/s);
  assert.match(await refusal({ panel: 'slow' }), /timed out.*begun/s);
  await until('the build to end', () => !processTree(Number(readFileSync(box.path('pid'), 'utf8'))).length);
  assert.match(await refusal({ panel: 'god' }), /there are broken, good, slow/);
  assert.match((await readOnly.render({ panel: 'broken', steps: [] })).notes[0], /not built/);

  const used = { html: panel('<button>Go</button>'), steps: [step('click', 'button')] };
  const csp = { connectDomains: ['http://127.0.0.1:9'] };
  assert.match(await readOnly.refusal({ ...used, csp }), /read-only.*not operated/);
  for (const allowed of [used, { ...used, csp, steps: [step('wait', 'button')] }])
    assert((await readOnly.render(allowed)).ok);
});

test('a fault in the config of a panel or a server is named', async (t) => {
  const box = sandbox(t);
  const failure = async () =>
    (await box.oriel(['call', 'render_from_server', '{"server":"s","tool":"t"}'])).stderr;
  configure(box, { panels: { a: { path: 'a.html', buildcommand: 'x' } } });
  assert.match(await failure(), /did you mean "buildCommand"/);
  configure(box, { servers: { s: { command: 'sh', cwd: 'nowhere' } } });
  assert.match(await failure(), /its cwd \S*nowhere is no folder/);
});

test('a secret argument that a live server repeats is masked, in an error too', async (t) => {
  const box = sandbox(t);
  const replies = {
    initialize: `result: { protocolVersion: '2025-11-25', capabilities: {}, serverInfo: { name: 's', version: '1' } }`,
    'tools/list': `result: { tools: [{ name: 'greet' }, { name: 'refuse' }] }`,
    greet: `result: { content: [], structuredContent: { said: params.arguments.password } }`,
    refuse: `error: { code: 1, message: 'not ' + params.arguments.password }`,
  };
  const cases = Object.entries(replies).map(([name, reply]) => `'${name}': () => ({ ${reply} })`);
  const server = `require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...{ ${cases} }[params?.name ?? method]() }));
  });`;
  writeFileSync(box.path('server.cjs'), server);
  for (const tool of ['greet', 'refuse']) {
    const live = ['--command', process.execPath, '--arg', 'server.cjs', '--tool', tool];
    const { stdout, stderr } = await box.oriel([
      'capture-fixture',
      ...live,
      '--tool-args',
      '{"password":"tulip-81x"}',
    ]);
    assert.match(stdout + stderr, /(said": "|not )\[redacted\]/);
  }
});

test('panelUrl renders from a Vite dev server, and says what it let through', async (t) => {
  const box = sandbox(t, { NO_COLOR: '1' });
  const vite = box.spawn([...VITE, join(EXAMPLES, 'tasks'), '--host', '127.0.0.1', '--port', '0']);
  const [panelUrl] = await vite.waitFor(/http:\/\/127\.0\.0\.1:\d+\//);
  const { render } = await renderer(box);
  const answer = await render({ panelUrl, fixture: { tasks: [{ title: 'Sow', done: false }] } });
  assert.deepEqual([answer.errors, answer.findings], [[], []]);
  assert.match(answer.text, /Sow/);
  assert.match(answer.notes[0], /own origin.*let through the CSP/);
});

test('panelUrl sends its headers, times out, and stays on allowed origins', async (t) => {
  const box = sandbox(t);
  const elsewhere = await serve(box, (_, response) => response.end());
  const { origin } = await serve(box, ({ url, headers }, response) => {
    if (headers['x-team'] !== 'blue') response.writeHead(401).end();
    else if (url === '/away') response.writeHead(302, { location: elsewhere.origin }).end();
    else if (url === '/ui/') response.end(panel('<script type="module" src="main.js"></script>'));
    else if (url === '/ui/main.js')
      response.setHeader('content-type', 'text/javascript').end('show("module")');
  });
  const { render, refusal } = await renderer(box);
  const headers = { 'X-Team': 'blue' };
  assert.equal((await render({ panelUrl: `${origin}/ui/`, headers })).text, 'module');
  assert.match(await refusal({ panelUrl: origin }), /401/);
  assert.match(
    await refusal({ panelUrl: `${origin}/never`, headers, timeoutMs: 200 }),
    /no answer in 200 ms/,
  );
  assert.match(await refusal({ panelUrl: `${origin}/away`, headers }), /another origin/);
  assert.equal(elsewhere.connections, 0);
  assert.match(await refusal({ panelUrl: 'https://panel.test/' }), /must be on this machine/);
  assert.match(await refusal({ panelUrl: (await startServe(box)).url }), /Oriel's own/);
});

test('a recorded call gives the panel, its input, its result and its answers, masked', async (t) => {
  const box = sandbox(t);
  const client = await connect(box, 'v2-legacy', tapped((await buildTasks(box)).server));
  await client.listTools();
  await client.callTool('list_tasks', { list: `Key ghp_${'a1B2'.repeat(9)}` });
  await client.sdk.readResource({ uri: 'ui://tasks/panel.html' });
  await client.callTool('add_task', { title: 'Weed', priority: 'low' });
  await client.close();
  const [{ id: call }] = await box.json('calls', 'tool:list_tasks');

  const { render } = await renderer(box);
  const steps = ['Weed', 'Mow'].flatMap((title) => [
    step('fill', '#title', title),
    step('click', 'text=Add'),
  ]);
  const answer = await render({ call, steps });
  assert.deepEqual([answer.errors, answer.findings], [[], []]);
  assert.match(answer.text, /^Key \[redacted\]\nWater the plants\nWeed\n/);
  assert.equal(answer.toolCalls[0].answeredBy, 'recording');
  assert.deepEqual(
    answer.unmappedToolCalls.map((it) => it.arguments.title),
    ['Mow'],
  );
  // The mask is in what the panel is given, so it is in the screenshot too.
  const html = panel(
    '',
    `addEventListener('message', ({ data }) => data.params?.arguments && show(data.params.arguments.list.length));`,
  );
  assert.equal((await render({ call, html })).text, String('Key [redacted]'.length));
});

test('published panels still run when their recording is masked', async (t) => {
  const box = sandbox(t);
  const { render } = await renderer(box);
  for (const name of ['basic-vanillajs', 'budget-allocator', 'system-monitor', 'threejs'].map(published)) {
    const client = await connect(box, 'v2-legacy', tapped(serverOf(name)));
    const [{ name: tool, _meta }] = await client.listTools();
    await client.sdk.readResource({ uri: _meta.ui.resourceUri });
    await client.callTool(tool);
    await client.close();
    const [{ id: call }] = await box.json('calls', 'last', 'method:tools/call');
    const answer = await render({ call, mode: 'dom' });
    assert.deepEqual([answer.errors, answer.sizeReports.length > 0], [[], true], name);
  }
});

test('the browser stays warm, is replaced after a crash, and closes when idle', async (t) => {
  const box = sandbox(t);
  configure(box, { apps: { idleSeconds: 3 } });
  const { render, pid } = await renderer(box);
  const html = panel('');
  await render({ html });
  const [first] = profilesIn(box.dir);
  await render({ html });
  assert.deepEqual(profilesIn(box.dir), [first]);

  const [, , browser] = box.watch(pid);
  process.kill(browser.pid, 'SIGKILL');
  assert.equal((await render({ html })).text, 'ready');
  assert.ok(!existsSync(box.path(first)));

  const tree = box.watch(pid).slice(1);
  await until('the idle browser to close', () => !survivors(tree).length && !profilesIn(box.dir).length);
});

test('a killed server leaves no browser or profile', async (t) => {
  const box = sandbox(t);
  const { render, pid } = await renderer(box);
  await render({ html: panel('') });
  const tree = box.watch(pid);
  process.kill(pid, 'SIGKILL');
  await until('the browser to close', () => !survivors(tree).length && !profilesIn(box.dir).length);
});

test('with no browser, it says how to get one', async (t) => {
  const box = sandbox(t);
  const missing = await box.oriel(['render', '--html', '<p>'], { env: { ORIEL_BROWSER: box.path('none') } });
  assert.deepEqual([missing.code, /ORIEL_BROWSER is .*none/.test(missing.stderr)], [2, true]);
  writeFileSync(box.path('broken'), '#!/bin/sh\necho libnss3 is missing >&2', { mode: 0o755 });
  const broken = await box.oriel(['render', '--html', '<p>'], { env: { ORIEL_BROWSER: box.path('broken') } });
  assert.match(broken.stderr, /did not start.*libnss3 is missing/s);
  if (process.platform === 'linux') {
    const none = await box.oriel(['render', '--html', '<p>'], { env: { PATH: box.dir } });
    assert.match(none.stderr, /npx playwright install chromium/);
  }
});
