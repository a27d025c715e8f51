import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { connect } from './support/clients.mjs';
import { converse, faulty, forecast } from './support/faulty.mjs';
import { NODE, ORIEL } from './support/paths.mjs';
import * as http from './support/proxy.mjs';
import { initialize, line, request, tapPuppet, toolCall } from './support/rpc.mjs';
import { jsonLines, Sandbox, sandbox, tapped } from './support/sandbox.mjs';
import { getting, listing, record } from './support/scripted.mjs';
import { startServe } from './support/serve.mjs';
import { serveHttp, servers } from './support/servers.mjs';
import { only, sessions } from './support/store.mjs';
import { until } from './support/until.mjs';

const SPEC = 'https://modelcontextprotocol.io/specification';
// On a busy machine any call may be slow.
const UNHURRIED = ['--skip', 'slow-call'];

async function check(box, ...args) {
  const { code, stdout, stderr } = await box.oriel(['check', '--json', ...args]);
  assert.notEqual(code, 2, stderr);
  return { code, findings: jsonLines(stdout), notes: stderr };
}

const oslo = toolCall(90, 'forecast', { city: 'Oslo' });

/** For each check: what the client does, and all that is found, as `[rule, severity, message, count]`. */
const CASES = {
  crash: {
    found: [
      ['crash', 'error', /status 3.*with the call of forecast open/],
      ['unanswered', 'error', /never answered the call of forecast/],
    ],
    quote: /^Error: the weather database is gone$/,
    spec: '2025-11-25/basic/lifecycle#shutdown',
  },
  surroundings: {
    found: [['surroundings', 'warning', /did not find stations\.json in \/.*where the client started it/]],
    quote: /ENOENT/,
  },
  handshake: {
    found: [['handshake', 'error', /the version "1\.0"/]],
    spec: '2025-11-25/basic/lifecycle#version-negotiation',
  },
  'missing-meta': {
    revision: '2026-07-28',
    steps: [{ method: 'tools/list', params: { _meta: {} } }],
    found: [['missing-meta', 'error', /tools\/list without .*protocolVersion and .*clientCapabilities/]],
    spec: '2026-07-28/basic#meta',
  },
  'stdout-log': {
    steps: [forecast(), forecast({ city: 'Rome' })],
    found: [['stdout-log', 'error', /wrote to stdout a line that is not JSON-RPC/, 2]],
    quote: /^looking up Oslo$/,
    spec: '2025-11-25/basic/transports#stdio',
  },
  encoding: { found: [['encoding', 'error', /byte order mark/]] },
  unanswered: {
    revision: '2024-11-05',
    steps: [
      oslo,
      line({ method: 'notifications/cancelled', params: { requestId: 90, reason: 'Request timed out' } }),
      toolCall(91, 'forecast', { city: 'Rome' }),
    ],
    found: [
      ['unanswered', 'error', /its sender gave up/],
      ['unanswered', 'error', /the session ended/],
    ],
    spec: '2024-11-05/basic/messages#responses',
  },
  'id-type': { found: [['id-type', 'error', /as a string, not a number/]] },
  'answered-twice': { found: [['answered-twice', 'error', /\(forecast\) more than once/]] },
  'duplicate-id': {
    faults: ['slow-call'],
    steps: [oslo + oslo],
    found: [['duplicate-id', 'error', /the id 90/]],
  },
  'message-schema': {
    revision: '2026-07-28',
    found: [['message-schema', 'error', /schema of 2026-07-28: result\.content\[0\]\.text: is missing/]],
  },
  'undeclared-capability': {
    found: [['undeclared-capability', 'error', /notifications\/message.*capability logging/]],
  },
  'tool-name': {
    found: [
      ['tool-name', 'error', /"get weather" has ' '/],
      ['tool-name', 'error', /"twin" is listed twice/],
      ['tool-name', 'warning', /"weather\.get" has a dot/],
    ],
    spec: '2025-11-25/server/tools#tool-names',
  },
  'tool-schema': {
    found: [
      ['tool-schema', 'error', /of typo is not valid JSON Schema: properties\.when\.type/],
      ['tool-schema', 'error', /of remote is not valid JSON Schema/],
      ['tool-schema', 'error', /of rootless does not have "type": "object"/],
      ['tool-schema', 'warning', /of bare_list has an array without items at properties\.days/],
      ['tool-schema', 'warning', /of choice has anyOf at its root/],
    ],
  },
  'output-schema': {
    revision: '2025-06-18',
    found: [['output-schema', 'error', /celsius: must be number, not "mild"/]],
    spec: '2025-06-18/server/tools#output-schema',
  },
  'input-schema': {
    // The mask is shorter than a password may be, and is not held against it.
    steps: [
      forecast({ city: 7 }),
      forecast({}),
      forecast({ city: 'Oslo', password: 'correct-horse-battery' }),
    ],
    found: [['input-schema', 'error', /city: must be string, not 7/, 2]],
  },
  'repeated-failure': {
    steps: [forecast(), forecast({ city: 'Rome' }), forecast(), forecast(), forecast()],
    found: [
      ['repeated-failure', 'warning', /4 times with the same arguments.*No station near Oslo/, 2],
      ['failed-call', 'warning', /near Oslo/, 4],
      ['failed-call', 'warning', /near Rome/],
    ],
  },
  'tool-changed': {
    steps: [{ method: 'tools/list' }],
    found: [
      ['tool-changed', 'warning', /forecast changed in mid-session, with no notification: description/],
    ],
    quote: /Gives the temperature.* → .*ssh/,
  },
  'failed-call': { found: [['failed-call', 'warning', /forecast failed: No station near Oslo/]] },
  'large-result': { found: [['large-result', 'warning', /about 35000 tokens/]] },
  'slow-call': {
    flags: ['--slow', '250ms'],
    found: [['slow-call', undefined, /the call of forecast took/i]],
  },
};

describe('each check, on a server that misbehaves', () => {
  const box = new Sandbox();
  after(() => box.close());
  before(async () => {
    for (const [name, { faults = [name], steps = [forecast()], revision }] of Object.entries(CASES)) {
      await converse(box, faulty(...faults), steps, { name, revision });
    }
  });

  for (const [name, { found, quote, spec, flags = UNHURRIED }] of Object.entries(CASES)) {
    test(name, async () => {
      const { code, findings: all } = await check(box, `server:${name}`, ...flags);
      const findings = all.filter(
        ({ rule, message }) => rule !== 'slow-call' || message.includes('forecast'),
      );
      assert.deepEqual(
        findings.map(({ rule }) => rule),
        found.map(([rule]) => rule),
        JSON.stringify(findings),
      );
      for (const [index, [, severity, message, count = 1]] of found.entries()) {
        assert.match(findings[index].message, message);
        assert.partialDeepStrictEqual(findings[index], { count, ...(severity && { severity }) });
        assert(findings[index].frame > 0 && findings[index].fix);
      }
      if (quote) assert.match(findings[0].quote, quote);
      if (spec) assert.equal(findings[0].spec.url, `${SPEC}/${spec}`);
      assert.equal(code, found[0][1] === 'error' ? 1 : 0);
    });
  }

  test('SARIF has every check, and places a finding on its line of an export', async () => {
    await box.text('export', 'server:stdout-log', '--out', 'log.jsonl');
    assert.equal((await box.oriel(['check', 'log.jsonl', '--output', 'out.sarif', ...UNHURRIED])).code, 1);
    const [run] = JSON.parse(readFileSync(box.path('out.sarif'))).runs;
    assert.deepEqual(
      run.tool.driver.rules.map(({ id }) => id),
      Object.keys(CASES),
    );
    const { artifactLocation, region } = only(run.results).locations[0].physicalLocation;
    assert.equal(artifactLocation.uri, 'log.jsonl');
    assert.match(
      readFileSync(box.path('log.jsonl'), 'utf8').split('\n')[region.startLine - 1],
      /looking up Oslo/,
    );
  });

  test('with no argument it gives the latest run, worst first, as an export and the tool do', async () => {
    const { findings } = await check(box, ...UNHURRIED);
    assert.equal(findings[0].rule, 'crash');
    assert.deepEqual(findings[0].stderr, [
      'connecting',
      'Error: the weather database is gone',
      '    at forecast (faulty.ts)',
    ]);
    assert.deepEqual(
      findings,
      findings.toSorted((a, b) => a.severity.localeCompare(b.severity)),
    );
    assert.equal(only(await box.json('show', findings[0].call)).tool, 'forecast');

    await box.text('export', '--out', 'all.jsonl');
    const saved = `\ufeff${readFileSync(box.path('all.jsonl'), 'utf8').replaceAll('\n', '\r\n')}`;
    const piped = await box.oriel(['check', '-', '--json', ...UNHURRIED], { input: saved });
    const essence = (list) => list.map(({ call, line, ...rest }) => rest);
    assert.deepEqual(essence(jsonLines(piped.stdout)), essence(findings));

    writeFileSync(box.path('oriel.config.json'), '{ "check": { "skip": ["slow-call"] } }');
    assert.deepEqual(JSON.parse(await box.text('call', 'check')).findings, findings);
    const { stdout } = await box.oriel(['check', 'all.jsonl#stdout-log']);
    assert.match(
      stdout,
      /^error The server wrote to stdout .*\[stdout-log\]\n.*2 times\n +Line +looking up Oslo\n +Fix .*\n +Spec .*\n\n1 error, 0 warnings/,
    );
    assert.equal((await box.oriel(['check', 'server:failed-call', '--fail-on', 'warning'])).code, 1);
  });

  test('what cannot be checked is refused, with the cause', async () => {
    writeFileSync(box.path('notes.txt'), 'hello\n');
    mkdirSync(box.path('project'));
    for (const [args, cause] of [
      [['check', 'nothing.jsonl'], /there is no file nothing\.jsonl/],
      [['check', 'notes.txt'], /not what `oriel export` writes/],
      [['check', '9999'], /9999|no session/],
      [['check', '--skip', 'crashes'], /crash/],
      [['call', 'check', '{"session":"../notes.txt"}', '--root', 'project'], /not a file of the project/],
    ]) {
      const { code, stderr } = await box.oriel(args);
      assert.equal(code, 2, args.join(' '));
      assert.match(stderr, cause);
    }
  });
});

test('a server that works in a shell, and fails under a client', async (t) => {
  const box = sandbox(t);
  const script = `
import json, os, subprocess, sys, traceback
faults = {
    'variable': lambda: os.environ['NOTES_LOGIN'],
    'program': lambda: subprocess.run(['notes-sync']),
    'asked': lambda: open('drafts/plan.txt'),
    'absolute': lambda: open('/nowhere/plan.txt'),
    'print': lambda: print('counting...', end=''),
}
for line in sys.stdin:
    request = json.loads(line)
    if 'id' not in request: continue
    try: faults.get(request.get('params', {}).get('name'), dict)()
    except Exception: traceback.print_exc()
    print(json.dumps({'jsonrpc': '2.0', 'id': request['id'], 'result': {'content': []}}), flush=True)
`;
  writeFileSync(box.path('notes.py'), script);
  const call = (name, args) => ({ method: 'tools/call', params: { name, arguments: args } });
  const tap = box.spawn(tapped(['python3', 'notes.py']));
  const stderrLines = async (text) => (await box.json('calls', 'kind:stderr', text)).length;
  // Each waits for its traceback, which travels on another pipe than the reply.
  for (const [id, [request, said]] of [
    [call('variable'), 'KeyError'],
    [call('program'), "directory: 'notes-sync"],
    [call('asked', { path: 'drafts/plan.txt' }), "directory: 'drafts"],
    [call('absolute'), "directory: '/nowhere"],
  ].entries()) {
    tap.write(line({ id, ...request }));
    await until(said, () => stderrLines(`"${said}"`));
  }
  tap.write(line({ id: 9, ...call('print') }));
  await until('the reply', async () => (await box.json('calls', 'kind:stray')).length);
  tap.write(
    line({ method: 'notifications/cancelled', params: { requestId: 9, reason: 'Request timed out' } }),
  );
  await tap.end();

  const { findings } = await check(box);
  const said = (rule) => findings.filter((it) => it.rule === rule).map(({ message }) => message);
  assert.equal(said('surroundings').length, 2, JSON.stringify(findings));
  assert.match(said('surroundings')[0], /the variable NOTES_LOGIN, which the client did not pass/);
  assert.match(said('surroundings')[1], /the program notes-sync on the PATH/);
  assert.match(only(said('unanswered')), /answer to the call of print was lost behind other text/);

  const hung = only(await box.json('calls', 'status:failed'));
  assert.partialDeepStrictEqual(hung, {
    tool: 'print',
    status: 'cancelled',
    failed: true,
    marks: ['timedOut'],
  });
  assert.deepEqual(await box.json('calls', 'status:cancelled'), [hung]);
  const { related } = only(await box.json('show', hung.id));
  assert.deepEqual(
    related.map(({ kind }) => kind),
    ['stray', 'notification'],
  );
});

test('a broken handshake, a server that cannot start, and a secret in a quoted line', async (t) => {
  const box = sandbox(t);
  await box.run(tapped(faulty('stdout-log')), {
    input: toolCall(1, 'forecast', { city: 'password=hunter2hunter2' }),
  });
  const { findings } = await check(box, 'last', ...UNHURRIED);
  assert.match(findings[0].message, /sent tools\/call before initialize/);
  assert.equal(findings[1].quote, 'looking up password=[redacted]');
  assert(!JSON.stringify(findings).includes('hunter2'));

  await box.run(tapped([NODE, 'absent.js']), { input: request(0, 'ping') });
  const stillborn = (await check(box, 'last', ...UNHURRIED)).findings;
  assert.match(stillborn[0].quote, /Cannot find module/);
  assert(!stillborn.some(({ rule }) => rule === 'unanswered'));
});

test('stderr explains a failed call, and a server that leaves in mid-call with status 0', async (t) => {
  const box = sandbox(t);
  const script = `console.error('starting');
    require('readline').createInterface(process.stdin).on('line', (line) => JSON.parse(line).id
      ? console.error('KeyError: NOTES_DIR')
      : console.log('{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"Internal error"}}'));`;
  const vague = box.spawn(tapped([NODE, '-e', script]));
  await vague.waitFor(/starting/);
  vague.write(toolCall(1, 'notes'));
  await vague.waitFor(/KeyError/);
  await vague.end(line({ method: 'notifications/initialized' }));
  const failed = (await check(box, 'last')).findings.find(({ rule }) => rule === 'failed-call');
  assert.deepEqual(failed.stderr, ['KeyError: NOTES_DIR']);

  const tap = await tapPuppet(box);
  tap.write(initialize() + toolCall(1, 'crash', { stderr: 'nothing to do\n', code: 0 }));
  await tap.closed;
  const [{ rule, message, quote }] = (await check(box, 'last')).findings;
  assert.deepEqual([rule, quote], ['crash', 'nothing to do']);
  assert.match(message, /status 0/);
});

test('the latest run leaves out what a long-lived server did earlier, but not its tools', async (t) => {
  const box = sandbox(t);
  await converse(box, faulty('failed-call', 'tool-name'), [forecast(), forecast({ city: 'Rome' })]);
  const lines = jsonLines(await box.text('export'));
  // Rome is asked for an hour later, and the response has lost its result.
  const [asked, answered] = lines.filter(({ text }) => text?.includes('Rome'));
  const later = new Date(Date.parse(asked.at) + 3_600_000).toISOString();
  Object.assign(answered, { at: later, text: line({ id: JSON.parse(answered.text).id }) });
  [asked.at, lines[1].endedAt] = [later, later];
  await box.text('prune', '--all');
  await box.oriel(['import', '-'], { input: lines.map((it) => JSON.stringify(it)).join('\n') });

  const { findings } = await check(box, ...UNHURRIED);
  assert.deepEqual([...new Set(findings.map(({ rule }) => rule))], ['stdout-log', 'unanswered', 'tool-name']);
  assert.match(findings[0].message, /a message with no method, result or error/);
  assert((await check(box, 'last')).findings.some(({ message }) => message.includes('near Oslo')));
});

test('sessions of the official servers are clean, in every revision', async (t) => {
  const box = sandbox(t);
  const everything = async (client) => {
    const { sdk, callTool } = client;
    await client.listTools();
    await callTool('echo', { message: 'hi' });
    await callTool('get-structured-content', { location: 'Chicago' });
    for (const name of [
      'get-tiny-image',
      'get-resource-links',
      'get-resource-reference',
      'trigger-elicitation-request',
    ])
      await callTool(name);
    await callTool('get-annotated-message', { messageType: 'error', includeImage: true });
    await callTool('trigger-sampling-request', { prompt: 'a dish' });
    await callTool('trigger-long-running-operation', { duration: 0.1, steps: 2 }, { onProgress() {} });
    await sdk.readResource({ uri: (await sdk.listResources()).resources[0].uri });
    await Promise.all([
      sdk.listResourceTemplates(),
      sdk.listPrompts(),
      sdk.getPrompt({ name: 'simple-prompt' }),
      sdk.setLoggingLevel('debug'),
      sdk.ping(),
    ]);
  };
  const kitchen = async ({ listTools, callTool }) => {
    await listTools();
    await callTool('order', { dish: 'soup' });
    await callTool('suggest');
    await callTool('bake', { steps: 2 }, { onProgress() {} });
  };
  const files = async ({ listTools, callTool }) => {
    await listTools();
    await callTool('list_directory', { path: box.dir });
  };
  const { url } = await serveHttp(box, 'kitchen');
  const proxy = box.spawn([ORIEL, 'proxy', url]);
  const proxied = await until('the proxy', () => /^(http\S+)\n/.exec(proxy.stdout)?.[1]);
  const uses = [
    ['v1', tapped(servers.everything), everything],
    ['v2-auto', tapped(servers.filesystem(box.dir)), files],
    ['v2-modern', tapped(servers.kitchen), kitchen],
    ['v2-modern', proxied, kitchen],
  ];
  await Promise.all([
    ...uses.map(async ([kind, target, use]) => {
      const client = await connect(box, kind, target);
      await use(client);
      await client.close();
    }),
    ...['2024-11-05', '2025-03-26', '2025-06-18'].map((revision) =>
      converse(
        box,
        servers.everything,
        [{ method: 'tools/call', params: { name: 'get-tiny-image' } }, { method: 'prompts/list' }],
        { revision },
      ),
    ),
  ]);
  proxy.child.kill();
  await proxy.exited;
  assert.equal(new Set((await sessions(box)).map(({ protocol }) => protocol)).size, 5);
  assert.deepEqual(await check(box, 'since:1h', ...UNHURRIED), { code: 0, findings: [], notes: '' });
});

/** Stores a session of `[from, text]`, 5 ms apart. */
async function storeFrames(box, frames) {
  const start = Date.now() - 1000;
  const items = frames.map(([from, text], index) => ({
    session: 1,
    from,
    text: text.trim(),
    at: start + 5 * index,
  }));
  const body = JSON.stringify([...items, { session: 1, type: 'session:end' }]);
  assert.equal((await (await startServe(box)).post('events', body)).status, 200);
}

test("a log that comes just after a reply is that call's, and not the next one's", async (t) => {
  const box = sandbox(t);
  const failing = (id) => [
    ['client', toolCall(id, `tool${id}`)],
    ['server', line({ id, result: { content: [], isError: true } })],
    ['stderr', `log ${id}`],
  ];
  await storeFrames(box, [1, 2].flatMap(failing));
  const failures = (await check(box)).findings.filter(({ rule }) => rule === 'failed-call');
  assert.deepEqual(
    failures.map(({ stderr }) => stderr),
    [['log 1'], ['log 2']],
  );
  for (const [index, { call }] of failures.entries()) {
    const { stderr } = only(await box.json('show', String(call)));
    assert.deepEqual(
      stderr.map(({ text }) => text),
      [`log ${index + 1}`],
    );
  }
});

test('a response that holds NaN is told from a log', async (t) => {
  const box = sandbox(t);
  const answering = `read line; echo '{"jsonrpc": "2.0", "id": 1, "result": {"mean": NaN}}'`;
  await box.run(tapped(['sh', '-c', answering]), { input: toolCall(1, 'mean') });
  const about = (await check(box)).findings.filter(({ message }) => /NaN or Infinity/.test(message));
  assert.deepEqual(about.map(({ rule }) => rule).sort(), ['stdout-log', 'unanswered']);
  for (const { fix } of about) assert.match(fix, /allow_nan=False/);
});

test('a schema past a limit is named and not applied, and one at the limit is applied at any depth', async (t) => {
  const box = sandbox(t);
  const chain = (length, end) => {
    const links = Array.from({ length }, (_, i) => [i, i + 1 < length ? { $ref: `#/$defs/${i + 1}` } : end]);
    return listing(
      JSON.stringify({
        type: 'object',
        properties: { p: { $ref: '#/$defs/0' } },
        $defs: Object.fromEntries(links),
      }),
    );
  };
  const deep = `${'{"p":'.repeat(120)}1${'}'.repeat(120)}`;
  for (const [list, args, expected] of [
    [
      chain(20_000, { type: 'string' }),
      '{"p":1}',
      /has more than 10000 \$refs, so no call was held against it/,
    ],
    [chain(3, { $ref: '#/$defs/0' }), '{"p":1}', /has a circle of \$refs/],
    [chain(31, { $ref: '#' }), deep, /fail its inputSchema: p\.p\.p/],
  ]) {
    await record(box, [list, getting(args)]);
    const { findings } = await check(box, 'last');
    assert.match(only(findings.filter(({ rule }) => rule.endsWith('-schema'))).message, expected);
  }
  // A tool runs on a smaller stack.
  assert.match(await box.text('call', 'check', '{"session":3}'), /fail its inputSchema/);
});

test('a bound that changes in its twentieth digit is a changed tool', async (t) => {
  const box = sandbox(t);
  await record(
    box,
    [6, 7].map((end) => listing(`{"type":"object","maximum":1844674407370955161${end}}`)),
  );
  const changed = only((await check(box)).findings.filter(({ rule }) => rule === 'tool-changed'));
  assert.match(changed.message, /inputSchema\.maximum$/);
});

test('a call that is cancelled after a long silence is slow', async (t) => {
  const box = sandbox(t);
  writeFileSync(box.path('oriel.config.json'), '{ "check": { "slowMs": 50 } }');
  const tap = await tapPuppet(box);
  tap.write(initialize() + toolCall(1, 'wait', { ms: 300 }) + toolCall(2, 'wait', { ms: 20_000 }));
  await tap.waitFor(/"id":1,/);
  tap.write(line({ method: 'notifications/cancelled', params: { requestId: 2 } }));
  await until('the cancel', async () => (await box.json('calls', 'status:cancelled')).length);
  const { findings } = await check(box);
  assert.match(only(findings.filter(({ rule }) => rule === 'slow-call')).message, /wait was cancelled after/);
});

test('a response that breaks off is named as the cause of a call that stays unanswered', async (t) => {
  const box = sandbox(t);
  const mock = await http.serveMock(box, ({ response }) =>
    response.writeHead(200, http.EVENT_STREAM).write('id: 1\ndata: \n\n', () => response.destroy()),
  );
  const proxy = await http.startProxy(box, mock.url, ['--call-timeout', '1ms']);
  await http.send(proxy.url, { body: http.rpc(1, 'tools/call', { name: 'die' }) }).catch(() => {});
  await until('the break', async () => (await sessions(box))[0]?.notes.length);
  await proxy.stop();
  const { findings } = await check(box);
  assert.match(
    findings.find(({ rule }) => rule === 'unanswered').message,
    /response to the call of die broke off/,
  );
});
