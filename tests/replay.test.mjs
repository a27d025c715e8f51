import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { JSDOM } from 'jsdom';
import { connect } from './support/clients.mjs';
import { converse, faulty, forecast } from './support/faulty.mjs';
import { library, PASSWORD, visit } from './support/library.mjs';
import { NODE, ORIEL } from './support/paths.mjs';
import { modernCall, resultFor, send, sendJson, serveMock, startProxy } from './support/proxy.mjs';
import { initialize, line, reply, toolCall } from './support/rpc.mjs';
import { jsonLines, Sandbox, sandbox, tapped } from './support/sandbox.mjs';
import { serveHttp, servers } from './support/servers.mjs';
import { calls, only } from './support/store.mjs';
import { until } from './support/until.mjs';

async function replay(box, ...args) {
  const { code, stdout, stderr } = await box.oriel(['replay', '--json', ...args]);
  const cases = jsonLines(stdout);
  const outcomes = cases.map(({ outcome, tool, method }) => `${outcome} ${tool ?? method}`);
  return { code, stdout, stderr, cases, outcomes };
}

test('a published server is recorded, exported, mocked, replayed green, and replayed red once changed', async (t) => {
  const box = sandbox(t);
  mkdirSync(box.path('notes'));
  const path = box.path('notes', 'a.txt');
  writeFileSync(path, 'première ligne\n');
  const server = servers.filesystem(box.path('notes'));
  async function use(target) {
    const client = await connect(box, 'v1', target);
    const results = [
      client.sdk.getServerVersion(),
      await client.listTools(),
      await client.callTool('read_text_file', { path }),
      await client.callTool('list_directory', { path: box.path('notes') }),
      await client.callTool('read_text_file', { path: box.path('outside.txt') }),
    ];
    await client.close();
    return results;
  }
  const real = await use(tapped(server));
  await box.text('export', 'last', '--out', 'files.jsonl');
  await box.text('prune', '--all');
  assert.deepEqual(await use([ORIEL, 'mock', 'files.jsonl']), real);

  const green = await box.oriel(['replay', 'files.jsonl', '--', ...server]);
  assert.equal(green.code, 0, green.stdout + green.stderr);
  assert.match(green.stdout, /\n4 passed, 0 failed, 0 skipped\n$/);

  // The same server, behind a change that spoils what it reads.
  const changed = [
    'sh',
    '-c',
    '"$@" | while IFS= read -r line; do printf "%s\\n" "$line" | sed s/ligne/LIGNE/g; done',
    '-',
    ...server,
  ];
  const red = await replay(box, 'files.jsonl', '--', ...changed);
  assert.equal(red.code, 1);
  assert.deepEqual(red.outcomes, [
    'passed tools/list',
    'failed read_text_file',
    'passed list_directory',
    'passed read_text_file',
  ]);
  assert.deepEqual(red.cases[1].changes[0], {
    path: 'result.content[0].text',
    left: '"première ligne\\n"',
    right: '"première LIGNE\\n"',
  });
});

test("a write that is allowed stays out of the recorded client's roots", async (t) => {
  const box = sandbox(t);
  const [real, scratch] = ['real', 'scratch'].map((name) => box.path(name));
  for (const folder of [real, scratch]) mkdirSync(folder);
  const recording = box.spawn(tapped(servers.filesystem(scratch)));
  recording.write(initialize('start').replace('"capabilities":{}', '"capabilities":{"roots":{}}'));
  await recording.waitFor(/"start"/);
  recording.write(line({ method: 'notifications/initialized' }));
  await recording.waitFor(/roots\/list/);
  recording.write(reply(0, { roots: [{ uri: pathToFileURL(real).href }] }));
  await until('the roots', () => /Updated allowed/.test(recording.stderr));
  // The server takes its roots up in the background, so the write is sent more than once.
  for (let id = 1; id <= 20; id++)
    recording.write(toolCall(id, 'write_file', { path: 'a.txt', content: 'old' }));
  await recording.end();
  const file = box.path('real', 'a.txt');
  assert.equal(readFileSync(file, 'utf8'), 'old');
  writeFileSync(file, 'new');

  const again = (...flags) => replay(box, 'last', '--all', ...flags, '--', ...servers.filesystem(scratch));
  assert.match((await again()).stderr, /roots, and was given none/);
  assert.deepEqual(
    [file, box.path('scratch', 'a.txt')].map((it) => readFileSync(it, 'utf8')),
    ['new', 'old'],
  );
  await again('--recorded-roots');
  assert.equal(readFileSync(file, 'utf8'), 'old');
});

test('roots that a 2026-07-28 client gave in a round trip are withheld too', async (t) => {
  const box = sandbox(t);
  const { url, seen } = await serveMock(box, ({ message, response }) => {
    const asks = { resultType: 'input_required', inputRequests: { where: { method: 'roots/list' } } };
    const called = message.params.inputResponses ? { content: [] } : asks;
    sendJson(
      response,
      resultFor(message, message.method === 'tools/list' ? { tools: [{ name: 'save' }] } : called),
    );
  });
  const [proxy, roots] = [await startProxy(box, url), [{ uri: 'file:///real' }]];
  const again = modernCall(2, 'save');
  again.params.inputResponses = { where: { roots } };
  for (const body of [modernCall(1, 'save'), again]) await send(proxy.url, { body });
  await proxy.stop();
  for (const [flags, given] of [
    [[], []],
    [['--recorded-roots'], roots],
  ]) {
    await replay(box, 'last', '--all', ...flags, '--url', url);
    assert.deepEqual(seen.at(-1).message.params.inputResponses, { where: { roots: given } });
  }
});

describe('what is sent', () => {
  const box = new Sandbox();
  const loans = () => readFileSync(box.path('loans.txt'), 'utf8').split('\n').length - 1;
  const steady = ['1', '--ignore', '**.checkedAt'];
  after(() => box.close());
  before(() => visit(box, 1));

  test('only read-only tools, no masked value, and a skipped call is never a passed one', async () => {
    const { code, cases, outcomes, stdout } = await replay(
      box,
      ...steady,
      '--junit',
      'out.xml',
      '--',
      ...library(),
    );
    assert.deepEqual(outcomes, [
      'passed tools/list',
      'passed find',
      'passed find',
      'passed account',
      'skipped account',
      'skipped lend',
    ]);
    assert.equal(code, 0);
    assert.equal(loans(), 1);
    assert.deepEqual(cases[3].notCompared, ['result.content[0].text.api_key']);
    assert.match(cases[4].reason, /masked value/);
    assert.match(cases[5].reason, /not mark this tool read-only/);
    assert(!stdout.includes(PASSWORD) && !stdout.includes('card-'));
    assert.match(readFileSync(box.path('out.xml'), 'utf8'), /tests="6" failures="0" errors="0" skipped="2"/);
  });

  test('--allow runs a tool for real, and what changes fails unless it is ignored', async () => {
    const { code, cases, outcomes } = await replay(box, '1', '--allow', 'lend', '--', ...library());
    assert.equal(loans(), 2);
    assert.deepEqual([code, outcomes[1], outcomes[5]], [1, 'failed find', 'passed lend']);
    assert.equal(only(cases[1].changes).path, 'result.structuredContent.checkedAt');
  });

  test('JUnit names each difference', async () => {
    const { code, stdout } = await box.oriel([
      'replay',
      ...steady,
      '--all',
      '--junit',
      '-',
      '--',
      ...library(2),
    ]);
    const failures = [
      ...new JSDOM(stdout, { contentType: 'text/xml' }).window.document.querySelectorAll('failure'),
    ];
    assert.equal(code, 1);
    assert.deepEqual(
      failures.map((it) => it.parentNode.getAttribute('name').split(' ')[0]),
      ['tools/list', 'find', 'lend'],
    );
    assert.match(failures[0].textContent, /result\.tools\.hours: recorded \{.*, now absent/);
    assert.match(failures[2].textContent, /now "The ledger is <locked>\."/);
  });

  test('the tool sends an edited call to a server that config names, and to no other', async () => {
    const [command, ...args] = library(2);
    writeFileSync(box.path('oriel.config.json'), JSON.stringify({ servers: { library: { command, args } } }));
    const [find] = await calls(box, 'tool:find');
    const call = (args) => box.oriel(['call', 'replay', JSON.stringify(args)]);
    const { cases } = JSON.parse((await call({ call: find.id, arguments: { title: 'Dune' } })).stdout);
    assert.equal(only(cases).response.result.content[0].text, 'Dune: 4');
    assert.match((await call({ call: find.id, arguments: { title: 2 ** 70 } })).stderr, /as JSON text/);
    assert.match((await call({ call: find.id, arguments: '{"title": "Dune"}' })).stdout, /Dune: 4/);
    assert.partialDeepStrictEqual(JSON.parse((await call({ session: 1, ignore: ['**.checkedAt'] })).stdout), {
      passed: 2,
      failed: 2,
      skipped: 2,
    });
    assert.match(
      (await call({ session: 1, server: 'node library.ts' })).stderr,
      /names no server "node library\.ts"/,
    );
  });

  test('what cannot be replayed is refused, with the cause', async () => {
    for (const [args, cause] of [
      [['1', '--allow', 'lent', '--', ...library()], /no tool "lent".*"lend"/],
      [['1', '--', 'no-such-program'], /could not run no-such-program/],
      [['1', '--ignore', 'a[', '--', ...library()], /not a path/],
      [['1'], /required/],
    ]) {
      const { code, stderr } = await replay(box, ...args);
      assert.equal(code, 2);
      assert.match(stderr, cause);
    }
  });
});

test('a server that crashes or hangs fails that call, and the replay goes on', async (t) => {
  const box = sandbox(t);
  await converse(box, faulty(), [forecast(), { method: 'ping' }]);
  for (const [fault, timeout, reason] of [
    ['crash', '60', /ended before it answered.*weather database is gone/],
    ['unanswered', '1500ms', /did not answer tools\/call in 1\.5 s/],
  ]) {
    const { code, cases, outcomes } = await replay(
      box,
      'last',
      '--all',
      '--timeout',
      timeout,
      '--',
      ...faulty(fault),
    );
    assert.deepEqual([code, outcomes], [1, ['passed tools/list', 'failed forecast', 'passed ping']]);
    assert.match(cases[1].reason, reason);
  }
});

test("over HTTP in every transport, with the recorded answers to the server's questions", async (t) => {
  const box = sandbox(t);
  const modern = await connect(box, 'v2-modern', tapped(servers.kitchen));
  await modern.callTool('order', { dish: 'soup' });
  await modern.close();
  const legacy = await connect(box, 'v1', tapped(servers.everything));
  await legacy.callTool('echo', { message: 'hé' });
  await legacy.callTool('trigger-sampling-request', { prompt: 'a dish' });
  await legacy.close();
  const sampled = ['passed echo', 'passed trigger-sampling-request'];
  await Promise.all(
    [
      ['kitchen', 'server:kitchen', ['passed order', 'passed order']],
      ['everything', 'last', sampled],
      ['everythingSse', 'last', sampled],
    ].map(async ([name, session, expected]) => {
      const { url } = await serveHttp(box, name);
      const { outcomes, stdout, stderr } = await replay(box, session, '--all', '--url', url);
      assert.deepEqual(outcomes, expected, stdout + stderr);
    }),
  );
  const unallowed = await replay(box, 'server:kitchen', '--', ...servers.kitchen);
  assert.deepEqual([unallowed.code, unallowed.outcomes], [2, ['skipped order', 'skipped order']]);
  assert.match(unallowed.stderr, /nothing was tested/);
});

test("the live server's own secrets are masked, as a recording's are", async (t) => {
  const box = sandbox(t, { SERVICE_TOKEN: 'hush-orchard-4471' });
  const script = `const who = [process.env.SERVICE_TOKEN, process.argv.at(-1)].join(' and ');
    if (process.env.DIE) { console.error('cannot be', who); process.exit(1); }
    require('readline').createInterface(process.stdin).on('line', (line) => {
      const result = { protocolVersion: '2025-11-25', text: (process.env.NEWS ?? 'I am ') + who };
      const { id } = JSON.parse(line);
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
    });`;
  writeFileSync(box.path('whoami.cjs'), script);
  const server = [NODE, 'whoami.cjs', '--api-key', 'hush-meadow-9920'];
  const whoami = toolCall(1, 'whoami');
  await box.run(tapped(server), { input: initialize() + whoami });
  const said = async (args, env) => {
    const { stdout, stderr } = await box.oriel(['replay', '--all', ...args], { env });
    return stdout + stderr;
  };
  const stdio = ['1', '--', ...server];
  assert.match(await said(stdio), /1 passed/);
  assert.match(await said(['--junit', '-', ...stdio], { NEWS: 'Now ' }), /Now \[redacted\] and \[redacted\]/);
  assert.match(await said(stdio, { DIE: '1' }), /cannot be \[redacted\] and \[redacted\]/);
  // As in a recording, --reveal shows results, and cannot bring back what was taken out of stderr.
  assert.match(await said(['--reveal', ...stdio], { NEWS: 'Now ' }), /Now hush-orchard-4471/);
  assert.match(await said(['--reveal', ...stdio], { DIE: '1' }), /cannot be \[redacted\]/);

  const { url } = await serveMock(box, ({ request, response, message }) => {
    const [, key] = request.url.split('=');
    const who = `${request.headers.authorization?.slice(7)} and ${key}`;
    if (key.includes('old')) return response.writeHead(401).end(`who is ${who}`);
    if (message?.id === undefined) return response.writeHead(202).end();
    const result = { protocolVersion: '2025-11-25', text: `you are ${who}` };
    sendJson(response, { jsonrpc: '2.0', id: message.id, result });
  });
  const bearer = ['-H', 'Authorization: Bearer hush-valley-3310'];
  const http = (key) => said(['1', '--url', `${url}?api_key=${key}`, ...bearer]);
  assert.match(await http('hush-river-77'), /you are \[redacted\] and \[redacted\]/);
  assert.match(await http('hush-old-77'), /who is \[redacted\] and \[redacted\]/);

  const proxy = await startProxy(box, `${url}?api_key=hush-forest-12`, bearer);
  await (await fetch(proxy.url, { method: 'POST', body: initialize() })).text();
  await proxy.stop();
  assert.match(await box.text('export', 'last'), /you are \[redacted\] and \[redacted\]/);
});
