// `render_panel` and `interact`, over MCP, in Chromium and in jsdom.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import {
  buildTasks,
  confinedBrowser,
  EXAMPLES,
  kinds,
  panel,
  panelOf,
  published,
  renderer,
  serve,
  sizeOf,
  step,
} from './support/apps.mjs';
import { ROOT } from './support/paths.mjs';
import { Sandbox, sandbox } from './support/sandbox.mjs';

const box = new Sandbox();
after(() => box.close());
box.env.ORIEL_BROWSER = confinedBrowser(box);
const { render, refusal, client } = await renderer(box);
const { panelPath, server } = await buildTasks(box);
const dark = { theme: 'dark' };
const tasks = (...titles) => ({ tasks: titles.map((title) => ({ title, done: false })) });

test('the two tools are listed, within their share of the context', async () => {
  const tools = (await client.listTools()).filter(({ name }) => /^(render_panel|interact)$/.test(name));
  assert.equal(tools.length, 2);
  assert.ok(JSON.stringify(tools).length <= 5500, `${JSON.stringify(tools).length} bytes`);
});

for (const name of ['basic-panel-1.0', 'basic-panel-1.7', published('basic-vanillajs')]) {
  test(`${name} renders with no finding, light and dark`, async () => {
    for (const hostContext of [{}, dark]) {
      const answer = await render({ panelPath: panelOf(name), fixture: { time: 'high noon' }, hostContext });
      assert.deepEqual(
        [answer.ok, answer.settled, answer.findings, answer.cspViolations],
        [true, true, [], []],
      );
      assert.match(answer.text, /high noon/);
      assert.ok(answer.dom.length < 5000 && answer.dom.includes('<script type="module"'));
      assert.deepEqual(answer.images.map(sizeOf), [[800, 600]]);
    }
  });
}

test('the published map is told which origin to declare', async () => {
  const { findings } = await render({ panelPath: panelOf(published('map')), mode: 'dom' });
  assert.deepEqual(findings[0].csp, { resourceDomains: ['https://cesium.com'] });
});

for (const file of readdirSync(join(EXAMPLES, 'findings'))) {
  const kind = file.replace('.html', '');
  test(`${file} gets its finding and no other`, async () => {
    const host = { capability: { capabilities: {} }, 'dark-theme': { hostContext: dark } }[kind];
    const answer = await render({ panelPath: join(EXAMPLES, 'findings', file), ...host });
    assert.deepEqual(kinds(answer), kind === 'none' ? [] : [kind]);
    assert.deepEqual(answer.images.map(sizeOf), [[800, 600]]);
  });
}

test('jsdom finds what needs no layout', async () => {
  for (const kind of ['blocked-url', 'relative-url', 'eval', 'webassembly', 'window-openai', 'blank']) {
    const panelPath = join(EXAMPLES, 'findings', `${kind}.html`);
    assert.deepEqual(kinds(await render({ panelPath, runner: 'jsdom', cwd: ROOT })), [kind]);
  }
});

for (const runner of ['chromium', 'jsdom']) {
  const on = { runner, cwd: ROOT };

  test(`${runner}: inline handlers run, and a typed password is masked wherever it goes`, async () => {
    const body = `<input id="word" type="password"><button onclick="signIn(word.value)">Go</button><iframe></iframe>`;
    const script = `window.signIn = (q) => { console.log('trying', q); ask('tools/call', { name: 'go', arguments: { q, n: 1 } }); };`;
    const steps = [step('type', '#word', 'Hunter2!xyz'), step('click', 'text=Go')];
    const answer = await render({ html: panel(body, script), steps, ...on });
    assert.deepEqual(
      [kinds(answer), answer.consoleMessages.at(-1).text, answer.toolCalls[0].arguments.q],
      [[], 'trying [redacted]', '[redacted]'],
    );
    assert.match(answer.notes.join(), /own frames/);
  });

  test(`${runner}: the example passes its steps`, async () => {
    const answer = await render({
      ...on,
      panelPath,
      toolArgs: { list: 'Garden' },
      fixture: tasks('Water'),
      mocks: [
        { resource: 'tasks://style', result: 'Be brief.' },
        { method: 'sampling/createMessage', result: 'Prune' },
        { tool: 'never', result: {} },
      ],
      steps: [
        step('fill', 'label=Title', 'Weed'),
        step('select', '#priority', 'High'),
        step('press', '#title', 'Enter', {
          respondWith: { tool: 'add_task', result: tasks('Water', 'Weed') },
        }),
        step('check', 'label=Water', undefined, { text: true }),
        step('click', 'task-count .clear'),
        step('hover', '#help'),
        step('wait', '#status', 'Opens the manual'),
        ...['Help', 'Export', 'Ask', 'Suggest'].map((name) => step('click', `role=button[name="${name}"]`)),
        step('wait', undefined, 'Try: Prune'),
        step('click', 'text=Expand'),
        step('hostContext', undefined, dark),
        step('callTool', undefined, { name: 'count_tasks' }),
        step('result', undefined, tasks('Rake')),
        step('click', 'text=Add'),
      ],
    });
    assert.deepEqual([answer.failedStep, answer.errors, answer.findings], [undefined, [], []]);
    assert.match(answer.steps[0].text, /^Garden\nWater\nWeed\n.*1 open/s);
    assert.match(answer.text, /^Garden\nRake\n.*Failed: .*no mock for add_task/s);
    assert.match(answer.dom, /data-theme="dark".*<template shadowrootmode="open">/s);
    const added = { name: 'add_task', arguments: { title: 'Weed', priority: 'high' } };
    assert.deepEqual(answer.toolCalls[0], { ...added, answeredBy: 'respondWith' });
    assert.deepEqual(answer.unmappedToolCalls, [{ ...added, respondWith: { tool: 'add_task', result: {} } }]);
    assert.deepEqual(answer.unusedMocks, [{ tool: 'never' }]);
    assert.deepEqual(answer.openLinkAttempts, [{ url: 'https://tasks.test/manual' }]);
    assert.match(answer.downloads[0].contents[0].resource.text, /^\[{"title":"Weed"/);
    assert.equal(answer.messages[0].content[0].text, 'What is next?');
    assert.match(answer.samplingRequests[0].messages[0].content.text, /Be brief/);
    assert.deepEqual(
      answer.modelContextUpdates.map((it) => it.structuredContent.open),
      [1, 2, 1, 1, 1],
    );
    assert.deepEqual(answer.displayModeRequests, [{ mode: 'fullscreen', granted: true }]);
    assert.equal(answer.appToolCalls[0].result.content[0].text, '1');
    assert.equal(answer.images.length, runner === 'jsdom' ? 0 : 1);
  });

  test(`${runner}: a failed step names itself and near matches, and keeps the state`, async () => {
    const steps = [step('cancel', undefined, 'late'), step('click', '#exprot'), step('click', '#help')];
    const { ok, failedStep, text, openLinkAttempts } = await render({ ...on, panelPath, steps });
    assert.deepEqual(
      [ok, failedStep.step, failedStep.action, openLinkAttempts],
      [false, 2, 'click #exprot', []],
    );
    assert.match(failedStep.nearMatches[0], /^button#export/);
    assert.match(text, /Cancelled: late/);
  });

  test(`${runner}: it waits for a call from a timer, and reports errors`, async () => {
    const script = `start = () => setTimeout(async () => {
      show((await ask('tools/call', { name: 'load' })).result.structuredContent.word);
      console.warn('half of %s', '\\ud83d', 1);
      Promise.reject(new Error('rejected'));
      setTimeout(() => missing());
    }, 700);`;
    const answer = await render({ ...on, html: panel('', script), mocks: { load: { word: 'loaded' } } });
    assert.deepEqual([answer.text, answer.ok], ['loaded', false]);
    assert.deepEqual(answer.consoleMessages, [{ level: 'warn', text: 'half of \ufffd 1' }]);
    assert.match(
      answer.errors.toSorted().join('|'),
      /^Uncaught \(in promise\) Error: rejected.*\|Uncaught ReferenceError: missing/s,
    );
  });

  test(`${runner}: what a handler throws is an error, although the SDK catches it`, async () => {
    for (const [path, fixture] of [
      [panelPath, { tasks: 7 }],
      [panelOf('basic-panel-1.0'), { content: [], isError: 'no' }],
    ].slice(0, runner === 'jsdom' ? 1 : 2)) {
      const { ok, errors } = await render({ ...on, panelPath: path, fixture, mode: 'dom' });
      assert.equal(ok, false);
      assert.match(errors[0], /^Uncaught error in notification handler: /);
    }
  });

  test(`${runner}: nothing is reached that the csp does not declare`, async () => {
    const api = await serve(box, (_, response) => response.end());
    const html = panel(
      `<link rel="preconnect" href="${api.origin}"><img src="${api.origin}/a.png">`,
      `fetch('${api.origin}/b').catch(() => {}); const x = new XMLHttpRequest(); x.open('GET', '${api.origin}/c'); x.send();`,
    );
    const { findings } = await render({ ...on, html });
    assert.deepEqual(
      findings.map(({ csp }) => csp),
      [{ connectDomains: [api.origin] }, { resourceDomains: [api.origin] }],
    );
    assert.equal(api.connections, 0);
  });
}

test('a declared origin is reached and waited for, and csp "off" allows everything', async () => {
  const api = await serve(box, (_, response) => {
    setTimeout(() => response.setHeader('access-control-allow-origin', '*').end('sunny'), 400);
  });
  const html = panel('', `fetch('${api.origin}').then((it) => it.text()).then(show);`);
  for (const csp of [{ connectDomains: [api.origin] }, 'off']) {
    assert.equal((await render({ html, csp })).text, 'sunny');
  }
  assert.equal((await render({ html: panel('', `show(eval('6 * 7'))`), csp: 'off' })).text, '42');
});

test('every reply fits the schema of the extension', async () => {
  const requests = {
    McpUiOpenLinkResult: ['ui/open-link', { url: 'https://a.test' }],
    McpUiDownloadFileResult: ['ui/download-file', { contents: [] }],
    McpUiMessageResult: ['ui/message', { role: 'user', content: [] }],
    McpUiSetViewStateResult: ['ui/set-view-state', { state: {} }],
    McpUiRequestDisplayModeResult: ['ui/request-display-mode', { mode: 'pip' }],
  };
  const script = `start = async () => show(JSON.stringify(
    await Promise.all([greeting, ...${JSON.stringify(Object.values(requests))}.map((it) => ask(...it))])));`;
  const file = join(ROOT, 'node_modules/@modelcontextprotocol/ext-apps/dist/src/generated/schema.json');
  // Its references lead nowhere, and its container must match two closed objects at once.
  const loosen = (key, value) =>
    value?.$ref || key === 'containerDimensions' ? {} : key === '$schema' ? undefined : value;
  const { $defs } = JSON.parse(readFileSync(file, 'utf8'), loosen);
  const variables = Object.fromEntries($defs.McpUiStyleVariableKey.anyOf.map((it) => [it.const, '0']));
  const { text } = await render({
    html: panel('', script),
    hostContext: { styles: { variables } },
    mode: 'dom',
  });
  const replies = JSON.parse(text);
  for (const [index, name] of ['McpUiInitializeResult', ...Object.keys(requests)].entries()) {
    const { valid, errorMessage } = new AjvJsonSchemaValidator().getValidator($defs[name])(
      replies[index].result,
    );
    assert.ok(valid, `${name}: ${errorMessage}`);
  }
});

test('a render sees nothing of the last, nor of its host', async () => {
  const script = `let host = 'closed';
    try { host = top.document.title; } catch {}
    show([localStorage.seen, document.cookie, parent.seen, host].join());
    localStorage.seen = parent.seen = document.cookie = 'seen=1';`;
  for (const _ of [1, 2]) assert.equal((await render({ html: panel('', script) })).text, ',,,closed');
});

test('it waits for a canvas, and at the cap says what was busy', async () => {
  const draw = (frames) =>
    `let n = 0; (function draw() { ++n < ${frames} ? requestAnimationFrame(draw) : show('drawn'); })();`;
  assert.equal((await render({ html: panel('<canvas></canvas>', draw(20)) })).text, 'drawn');
  const { settled, busy, ok } = await render({ html: panel('<canvas></canvas>', draw(Infinity)) });
  assert.deepEqual([settled, busy, ok], [false, ['a requestAnimationFrame callback'], true]);
});

test('input is real, waits for its element, and reaches far down a tall panel', async () => {
  const body = '<div style="height: 2000px"></div><button id="far" disabled>Far</button>';
  const script = `setTimeout(() => (far.disabled = false), 1200); far.onclick = (event) => show(event.isTrusted);`;
  const steps = [step('click', '#far', undefined, { screenshot: true })];
  const answer = await render({ html: panel(body, script), viewport: { width: 400, height: 300 }, steps });
  assert.match(answer.text, /true$/);
  assert.equal(answer.steps[0].screenshot, 'image 2');
  assert.deepEqual(answer.images.map(sizeOf), Array(2).fill([400, answer.sizeReports[0].height]));
});

test('a row is picked by its text, a form says why it was held back, and the frame is resized', async () => {
  const row = (name) => `<div>${name}<button onclick="show('${name} gone')">Remove</button></div>`;
  const body = `<div>${row('Milk')}${row('Bread')}</div><form style="width: 500px"><input id="item" required></form>
    <div style="background: #000"><div style="position: relative"><i style="position: absolute; inset: 0; background: #fff"></i>
    <b style="position: relative; color: #000">Tab</b></div></div>`;
  const script = `class Own extends Error {}
    console.log(new Own('a') instanceof Error, Error('b').constructor === Error, (function maker() { return Error('c'); })().stack.split('\\n')[1]);`;
  const answer = await render({
    html: panel(body, script),
    steps: [
      step('click', 'div:has-text("bread") button'),
      step('press', '#item', 'Enter'),
      step('resize', undefined, { width: 320, height: 400 }),
      step('wait', 'role=button[name="Remve"]', 0),
    ],
  });
  assert.equal(answer.text, 'Milk Remove\nBread Remove\nTab\nBread gone');
  assert.match(answer.notes.join(), /submits no such form. input#item: /);
  assert.deepEqual(kinds(answer), ['too-wide']);
  assert.match(answer.findings[0].message, /508 px wide in a frame of 320, so form is cut off/);
  assert.deepEqual(answer.images.map(sizeOf), [[320, 400]]);
  assert.equal(answer.failedStep.nearMatches[0], 'role=button[name="Remove"]');
  assert.match(answer.consoleMessages[0].text, /^true true +at maker /);
});

test('what a person could not see is found, and what is hidden on purpose is not', async () => {
  const dark = { hostContext: { theme: 'dark' } };
  const menu = (style) => `<p>Menu</p><ul style="${style}"><li>A<li>B<li>C<li>D</ul>`;
  const bare = '<style>#out { display: none }</style>';
  const hiding = '<style>body { overflow-x: hidden }</style><p>Bill</p>';
  const canvas = (drawing) => `${bare}<canvas id="c"></canvas><script>${drawing}</script>`;
  const cases = [
    ['cut-off', menu('position: absolute')],
    [
      'cut-off',
      `<p>A</p><div role="dialog" style="position: fixed; inset: 5px; overflow: auto">${'B<br>'.repeat(9)}</div>`,
    ],
    [undefined, menu('position: fixed; top: 100%')],
    [undefined, menu('position: absolute; opacity: 0')],
    ['blank', `${bare}<div style="opacity: 0">Tasks<button>Add</button></div>`],
    [
      'blank',
      `${bare}<div style="height: 100%; overflow: hidden; position: relative"><p style="position: absolute">Row</p></div><br>`,
    ],
    ['blank', `${bare}<svg><g /></svg>`],
    [undefined, `${bare}<svg><g><circle r="9" /></g></svg>`],
    ['blank', canvas("c.getContext('2d').fillRect(0, 0, NaN, 9)")],
    [undefined, canvas("c.getContext('2d').fillRect(299, 149, 1, 1)")],
    [undefined, canvas("const gl = c.getContext('webgl'); gl.clearColor(1, 0, 0, 1); gl.clear(16384)")],
    [undefined, canvas("c.transferControlToOffscreen().getContext('2d').fillRect(0, 0, 9, 9)")],
    [
      undefined,
      canvas(
        "const gl = c.transferControlToOffscreen().getContext('webgl'); gl.clearColor(1, 0, 0, 1); gl.clear(16384)",
      ),
    ],
    ['too-wide', `${hiding}<div style="width: 900px; text-align: right"><button>Pay</button></div>`],
    [undefined, `${hiding}<nav style="position: absolute; top: 0; left: 100%">Drawer</nav>`],
    ['unreadable', '<p>Name</p><input value="Ann" style="background: #fff; color: #fff">'],
    ['unreadable', '<style>:root { color-scheme: dark }</style><svg><text y="40">Revenue</text></svg>', dark],
    [undefined, '<svg><rect width="99" height="99" /><text y="40" fill="#fff">Revenue</text></svg>'],
  ];
  for (const [kind, body, more] of cases)
    assert.deepEqual(kinds(await render({ html: panel(body), ...more })), kind ? [kind] : [], body);
});

test('a call can be left pending, a toast must be drawn, and a shown password stays out', async () => {
  const body =
    '<input id="word" type="password"><button id="go">Save</button><p style="opacity: 0">Saved</p>';
  const script = `go.onclick = () => { word.type = 'text'; show('Saving'); ask('tools/call', { name: 'save' }).finally(() => show('Done')); };`;
  const steps = [step('fill', '#word', 'Hunter2!xyz'), step('click', '#go'), step('wait', 'text=Saved', 0)];
  const answer = await render({ html: panel(body, script), mocks: [{ tool: 'save', pending: true }], steps });
  assert.deepEqual([answer.text, answer.toolCalls[0].answeredBy], ['Save\nSaving', 'nobody']);
  assert.match(answer.failedStep.reason, /is transparent/);
  assert.doesNotMatch(answer.dom, /Hunter2/);
});

test('a button that holds only an icon goes by its name', async () => {
  const icons = {
    Trash: '<img alt="Trash" width="9" height="9">',
    Star: '<svg width="9" height="9"><title>Star</title></svg>',
    Undo: '<i aria-label="Undo"></i><img alt="Trash" aria-hidden="true">',
  };
  const names = Object.keys(icons);
  const body = names.map((name) => `<button onclick="show('${name}ed')">${icons[name]}</button>`).join('');
  const steps = names.flatMap((name) => [
    step('click', `role=button[name="${name}"]`),
    step('wait', `text=${name}ed`),
  ]);
  assert.equal((await render({ html: panel(body), steps })).failedStep, undefined);
});

test('an agent renders from a server that it has just put in config, which judges the arguments', async () => {
  const [command, ...args] = server;
  const env = { TASKS_PASSWORD: 'plum-orchard-4471' };
  writeFileSync(
    box.path('oriel.config.json'),
    JSON.stringify({ servers: { tasks: { command, args, env } } }),
  );
  const from = async (more) => {
    const { content } = await client.callTool('render_from_server', {
      server: 'tasks',
      tool: 'list_tasks',
      ...more,
    });
    return JSON.parse(content[0].text);
  };
  const add = (title) => [step('fill', '#title', title), step('press', '#title', 'Enter')];
  const real = await from({ steps: [...add('Weed'), ...add(env.TASKS_PASSWORD)] });
  assert.deepEqual([real.ok, real.toolCalls[0].answeredBy], [true, 'server']);
  assert.match(real.text, /Weed\n\[redacted\]/);

  const html = panel('', `start = () => ask('tools/call', { name: 'add_task', arguments: { title: 7 } });`);
  const wrong = await from({ html });
  assert.deepEqual(kinds(wrong), ['tool-arguments', 'failed-call']);
  assert.match(wrong.findings[0].message, /title: must be string, not 7/);
  assert.match(wrong.toolCalls[0].error, /title/);
  assert.match((await render({ html })).notes.join(), /render_from_server/);
});

test('a button in a modal dialog comes before its twin behind it', async () => {
  const body = `<button onclick="ask_.showModal()">Delete</button><p style="height: 300px"></p>
    <dialog id="ask_"><button onclick="ask_.close(); show('Gone')">Delete</button></dialog>`;
  const answer = await render({ html: panel(body), steps: Array(2).fill(step('click', 'text=Delete')) });
  assert.match(answer.text, /Gone/);
});

test('a link that takes the frame away is named', async () => {
  const answer = await render({
    html: panel('<a href="https://docs.test/">Docs</a>'),
    steps: [step('click', 'a')],
  });
  assert.match(answer.findings[0].message, /ui\/open-link/);
});

test('bad arguments are refused by name', async () => {
  for (const [args, expected] of [
    [{}, /exactly one of/],
    [{ html: '', panel: 'a' }, /got html and panel/],
    [{ html: '', capabilities: { openLink: {} } }, /capabilities.openLink: unknown key/],
    [{ html: '', hostContext: { theme: 'black' } }, /hostContext: theme/],
    [{ html: '', hostContext: { styles: { variables: { '--x': '1' } } } }, /--x is not one of/],
    [{ html: '', csp: { connectDomain: [] } }, /connectDomain/],
    [{ html: '', mocks: [{ tool: 'a' }] }, /mocks\[0\]: it needs either/],
    [{ html: '', viewport: { width: 0 } }, /viewport/],
    [{ html: '', steps: [step('click')] }, /step 1 \(click\): this action needs a selector/],
    [{ html: '', steps: [step('press', undefined, 'Entre')] }, /not a key/],
    [{ html: '', runner: 'jsdom', mode: 'screenshot' }, /no screenshot/],
    [{ call: 7 }, /no call 7/],
  ]) {
    assert.match(await refusal(args), expected);
  }
});

test("a mock's secret is masked where the panel shows it, and a date is asked for in its format", async (t) => {
  const { render } = await renderer(sandbox(t));
  const html = panel(
    '<input type="date" id="day">',
    `start = async () => show((await ask('tools/call', { name: 'key' })).result.structuredContent.apiKey);`,
  );
  const mocks = { key: { apiKey: 'plum4orchard71' } };
  const answer = await render({ html, mocks, steps: [step('fill', '#day', '03/02/2027')] });
  assert.equal(answer.text, '[redacted]');
  assert.match(answer.failedStep.reason, /takes yyyy-mm-dd, not "03\/02\/2027"/);
  assert.deepEqual(answer.consoleMessages, []);
});
