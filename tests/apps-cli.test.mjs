// `oriel render` and `oriel capture-fixture`.

import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  BROWSER,
  buildTasks,
  commandFlags,
  kinds,
  panel,
  profilesIn,
  published,
  serverOf,
  sizeOf,
  step,
} from './support/apps.mjs';
import { connect } from './support/clients.mjs';
import { NODE, ORIEL } from './support/paths.mjs';
import { initialize, line, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { serveHttp, servers } from './support/servers.mjs';
import { until } from './support/until.mjs';

function withBrowser(t) {
  const box = sandbox(t, { ORIEL_BROWSER: BROWSER });
  box.env.TMPDIR = box.dir;
  return box;
}

test('render prints a summary, saves a screenshot, and compares it', async (t) => {
  const box = withBrowser(t);
  const render = (body, ...flags) =>
    box.oriel(['render', '--html', panel(body), '--viewport', '320x200', ...flags]);
  const first = await render('<h1>One\u001b[2J</h1>', '--out', 'shots/a.png');
  assert.deepEqual([first.code, first.stdout.includes('\u001b')], [0, false]);
  assert.match(first.stdout, /^The panel renders.*Text\n {2}One/s);
  assert.deepEqual(sizeOf(readFileSync(box.path('shots/a.png'), 'base64')), [320, 200]);
  assert.equal((await render('<h1>One\u001b[2J</h1>', '--expect', 'shots/a.png')).code, 0);
  const changed = await render('<h1>Two</h1>', '--expect', 'shots/a.png');
  assert.deepEqual([changed.code, existsSync(box.path('shots/a.diff.png'))], [1, true]);
  assert.match(changed.stdout, /\d+ of 64000 pixels differ/);
  assert.deepEqual(profilesIn(box.dir), []);
});

test('render exits 1 on an error or a failed step, and 2 when it cannot render', async (t) => {
  const box = withBrowser(t);
  writeFileSync(box.path('steps.json'), JSON.stringify([step('wait', '#never', 10)]));
  for (const [flags, code, expected] of [
    [['--html', panel('<script>oops()</script>')], 1, /oops is not defined/],
    [['--html', panel(''), '--steps', '@steps.json'], 1, /Step 1 failed: wait #never/],
    [['--html', panel(''), '--fixture', '{'], 2, /--fixture/],
    [[], 2, /give one of --panel-path/],
    [[...commandFlags([NODE, '-e', 'throw new Error("no key")']), '--tool', 'a'], 2, /Error: no key/],
    [[...commandFlags(servers.everything), '--tool', 'echo'], 2, /has no _meta.ui.resourceUri/],
  ]) {
    const result = await box.oriel(['render', ...flags]);
    assert.equal(result.code, code, result.stderr);
    assert.match(result.stdout + result.stderr, expected);
  }
});

for (const [name, tool, text, findings] of [
  ['basic-vanillajs', 'get-time', /Server Time:\s\d{4}-/, []],
  ['budget-allocator', 'get-budget-data', /Marketing/, []],
  ['system-monitor', 'get-system-info', /\d [MG]B \/ [\d.]+ [MGT]B/, []],
  ['threejs', 'show_threejs_scene', /Error/, ['eval']],
]) {
  test(`${name} renders from its live server`, async (t) => {
    const flags = [...commandFlags(serverOf(published(name))), '--tool', tool, '--json'];
    const answer = JSON.parse((await withBrowser(t).oriel(['render', ...flags])).stdout);
    assert.deepEqual([kinds(answer), answer.errors, answer.unmappedToolCalls], [findings, [], []]);
    assert.match(answer.text, text);
    assert.equal(sizeOf(answer.screenshot)[0], 800);
  });
}

test("a live server gets the panel's calls", async (t) => {
  const box = withBrowser(t);
  const steps = JSON.stringify([step('fill', '#title', 'Mow'), step('press', undefined, 'Enter')]);
  const flags = [...commandFlags((await buildTasks(box)).server), '--tool', 'list_tasks', '--steps', steps];
  const [answer] = await box.json('render', ...flags, '--tool-args', '{"list":"Lawn"}', '--theme', 'dark');
  assert.match(answer.text, /^Lawn\nWater the plants\nMow\n/);
  assert.deepEqual([answer.toolCalls[0].answeredBy, answer.findings], ['server', []]);
});

test('capture-fixture writes structuredContent, and says when it cannot', async (t) => {
  const box = sandbox(t);
  const capture = (tool, args, ...flags) =>
    box.oriel([
      'capture-fixture',
      ...commandFlags(servers.everything),
      '--tool',
      tool,
      '--tool-args',
      JSON.stringify(args),
      ...flags,
    ]);
  await capture('get-structured-content', { location: 'Chicago' }, '--out', 'weather.json');
  assert.deepEqual(Object.keys(JSON.parse(readFileSync(box.path('weather.json')))), [
    'temperature',
    'conditions',
    'humidity',
  ]);
  for (const [tool, args, code, expected] of [
    ['echo', { message: 'a' }, 1, /no structuredContent/],
    ['echo', {}, 1, /The tool failed/],
    ['ecko', {}, 2, /no tool "ecko"; it has echo/],
  ]) {
    const result = await capture(tool, args, '--out', 'none.json');
    assert.deepEqual([result.code, existsSync(box.path('none.json'))], [code, false]);
    assert.match(result.stderr, expected);
  }
});

test('capture-fixture masks and lists secrets, from a URL or a recording', async (t) => {
  const box = sandbox(t);
  const message = `ghp_${'a1B2'.repeat(9)}`;
  const client = await connect(box, 'v1', tapped(servers.everything));
  await client.callTool('echo', { message });
  await client.close();
  const [{ id }] = await box.json('calls', 'tool:echo');
  const { url } = await serveHttp(box, 'everything');
  const live = [
    '--url',
    url,
    '--header',
    'X-Team: blue',
    '--tool',
    'echo',
    '--tool-args',
    JSON.stringify({ message }),
  ];
  for (const source of [live, ['--call', String(id)], ['--call', 'last']]) {
    const masked = await box.oriel(['capture-fixture', ...source, '--full']);
    assert.deepEqual(JSON.parse(masked.stdout), { content: [{ type: 'text', text: 'Echo: [redacted]' }] });
    assert.match(masked.stderr, /Masked 1 value.*content\[0\]\.text/);
    assert.ok((await box.text('capture-fixture', ...source, '--full', '--reveal')).includes(message));
  }
});

test('capture-fixture keeps every digit of a recorded number', async (t) => {
  const box = sandbox(t);
  const data = '{"id":123456789012345678901234567890,"price":1.10,"rows":[[],{}]}';
  const reply = `{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":${data}}}`;
  await box.run(tapped(['sh', '-c', `read line; echo '${reply}'`]), { input: toolCall(1, 'list', {}) });
  const [{ id }] = await box.json('calls');
  assert.equal(
    await box.text('capture-fixture', '--call', String(id)),
    '{\n  "id": 123456789012345678901234567890,\n  "price": 1.10,\n  "rows": [\n    [],\n    {}\n  ]\n}\n',
  );
});

test('a recorded result that holds half an emoji is still a result', async (t) => {
  const box = withBrowser(t);
  const reply = line({ id: 1, result: { content: [], structuredContent: { cut: `a${'😀'[0]}` } } });
  await box.run(tapped(['sh', '-c', 'read line; printf %s "$0"', reply]), { input: toolCall(1, 'list', {}) });
  const [{ id }] = await box.json('calls');
  assert.equal(await box.text('capture-fixture', '--call', String(id)), '{\n  "cut": "a\\ud83d"\n}\n');
  await box.text('capture-fixture', '--call', String(id), '--out', 'cut.json');
  const script = `addEventListener('message', ({ data }) => data.params?.structuredContent && show(data.params.structuredContent.cut));`;
  writeFileSync(box.path('cut.html'), panel('', script));
  for (const source of [
    ['--call', String(id)],
    ['--fixture', '@cut.json'],
  ]) {
    const [{ text }] = await box.json('render', '--panel-path', 'cut.html', ...source);
    assert.equal(text, 'a\ufffd');
  }
});

test('an empty fixture, and HTML that is not UTF-8, are refused by name', async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path('empty.json'), '\ufeff// to do\r\n');
  writeFileSync(box.path('index.html'), '<p>Café</p>', 'latin1');
  for (const [flags, cause] of [
    [['--html', '<p>', '--fixture', '@empty.json'], /--fixture is empty/],
    [['--panel-path', '.'], /index\.html: .*UTF-8/],
  ]) {
    const { code, stderr } = await box.oriel(['render', ...flags]);
    assert.equal(code, 2);
    assert.match(stderr, cause);
  }
});

test('a profile that is slow to remove is gone when an interrupted command ends', async (t) => {
  const box = sandbox(t);
  // This browser fills its profile, and never answers.
  const script = `#!/bin/sh\ncd "$TMPDIR" && seq 2000 | xargs mkdir && touch "$HOME/filled" && exec sleep 60\n`;
  writeFileSync(box.path('browser'), script, { mode: 0o755 });
  writeFileSync(box.path('panel.html'), '<p>hello</p>');
  const env = { ORIEL_BROWSER: box.path('browser'), TMPDIR: box.dir };
  const server = box.spawn([ORIEL, 'mcp'], { env });
  server.write(initialize() + line({ method: 'notifications/initialized' }));
  server.write(toolCall(1, 'render_panel', { panelPath: 'panel.html' }));
  await until('the profile to fill', () => existsSync(box.path('home', 'filled')));
  assert.equal(profilesIn(box.dir).length, 1);
  server.kill('SIGTERM');
  await server.exited;
  assert.deepEqual(profilesIn(box.dir), []);
});

test("a dying server's stderr is quoted without its secrets", async (t) => {
  const box = sandbox(t, { SERVICE_TOKEN: 'plum-orchard-4471' });
  const server = ['--command', 'sh', '--arg', '-c', '--arg', 'echo "refused $SERVICE_TOKEN" >&2; exit 1'];
  const { code, stderr } = await box.oriel(['capture-fixture', ...server, '--tool', 'list']);
  assert.equal(code, 2);
  assert.match(stderr, /refused \[redacted\]/);
});
