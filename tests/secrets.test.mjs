// Marked secrets enter by every way that traffic has, and every way out is searched for them. The same for a live
// page is in soak/secrets-live.mjs.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { BROWSER } from './support/apps.mjs';
import { reply, SHOWING_PANEL } from './support/careless.mjs';
import { connect } from './support/clients.mjs';
import { NODE, ORIEL, ROOT, supportFile } from './support/paths.mjs';
import { processTree } from './support/processes.mjs';
import { send, sendJson, serveMock, startProxy } from './support/proxy.mjs';
import { initialize, line, request, toolCall } from './support/rpc.mjs';
import { sandbox, tapped } from './support/sandbox.mjs';
import { startServe, subscribe } from './support/serve.mjs';
import {
  argumentsOf,
  commandLines,
  credential,
  Findings,
  marksIn,
  searchResources,
  secret,
} from './support/sweep.mjs';

const SERVER = [
  NODE,
  supportFile('careless.mjs'),
  '--token',
  secret('argument'),
  '--secret',
  credential('argument'),
];
const environment = (place) => ({
  SHOP_API_KEY: secret(place),
  SHOP_PASSWORD: credential(place),
  DATABASE_URL: `postgres://ann:${credential('dsn')}@db/shop`,
});
const conversation = (place, last = 'fail') => [
  initialize(),
  line({ method: 'notifications/initialized' }),
  request(1, 'tools/list'),
  request(2, 'resources/read', { uri: 'ui://spill' }),
  toolCall(3, 'spill', {
    password: secret(`${place}password`),
    config: JSON.stringify({ nested: JSON.stringify({ apiKey: secret('json') }) }),
    url: `https://ann:${secret('userinfo')}@shop.test/a;token=${secret('matrix')}?access_token=${secret('query')}`,
    script: `export DB_PASSWORD=${secret('script')}\nmysql -p${secret('flag')} shop`,
    headers: [{ name: 'Cookie', value: `a=${secret('pair')}` }],
  }),
  toolCall(4, 'spill'),
  toolCall(5, last, { clientSecret: secret(`${place}refused`) }),
];

/** What the list of processes shows of a process and all that it has started. */
const argumentsBelow = (pid) =>
  execFileSync('ps', ['-ww', '-o', 'args=', '-p', String(processTree(pid).map(({ pid }) => pid))], {
    encoding: 'utf8',
  });

const viaTap = (box) =>
  box.run(tapped(SERVER), { input: conversation('tap', 'crash').join(''), env: environment('env') });

/** Returns the server's URL as its user has it. */
async function viaProxy(box, findings) {
  const cookie = secret('4cOOk1e9Zx3');
  const upstream = await serveMock(box, ({ request, response, message }) => {
    const headers = {
      'set-cookie': `sid=${credential('setcookie')}`,
      'mcp-session-id': credential('session'),
    };
    if (request.url.startsWith('/token')) return sendJson(response, { access_token: credential('access') });
    if (message?.id === undefined) return response.writeHead(202).end();
    const own = [
      request.headers['x-api-key'],
      /key=(\w+)/.exec(request.url)?.[1],
      /sid=(\w+)/.exec(request.headers.cookie)?.[1],
    ];
    sendJson(response, reply(message, own.filter(Boolean)), 200, headers);
  });
  const url = `${upstream.url.replace('//', `//ann:${credential('login')}@`)}?key=${secret('urlkey')}`;
  const proxy = await startProxy(box, url, ['--header', `X-Api-Key: \${KEY}`], {
    env: { KEY: secret('header') },
  });
  assert.doesNotMatch(argumentsBelow(proxy.process.pid), new RegExp(secret('header')));
  const headers = {
    'content-type': 'application/json',
    authorization: `Bearer ${credential('bearer')}`,
    cookie: `sid=${cookie}`,
  };
  for (const body of conversation('proxy')) {
    await send(proxy.url, { headers, body });
    headers['mcp-session-id'] = credential('session');
  }
  const form = `grant_type=authorization_code&code=${credential('code')}&code_verifier=${credential('verifier')}`;
  await send(new URL('/token', proxy.url), { body: form });
  await proxy.stop();
  findings.search('proxy', proxy.process.stdout + proxy.process.stderr);
  return url;
}

async function viaInterceptor(box) {
  const [command, ...args] = SERVER;
  const program = `
    import { Client } from '@modelcontextprotocol/client';
    import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
    import { TransportInterceptor } from './npm/src/index.ts';
    const server = ${JSON.stringify({ command, args, env: environment('intercepted'), stderr: 'ignore' })};
    const transport = new TransportInterceptor(new StdioClientTransport(server), { captureRaw: true });
    for (const type of ['raw:message', 'tool:end']) transport.on(type, (it) => console.log(JSON.stringify(it)));
    const client = new Client({ name: 'program', version: '1' });
    await client.connect(transport);
    await client.callTool({ name: 'spill', arguments: { password: '${secret('program')}' } });
    await client.close();`;
  const options = { input: program, cwd: ROOT, env: { ORIEL_BIN: ORIEL } };
  const { stdout, stderr } = await box.run([NODE, '--input-type=module'], options);
  assert.match(stdout, /tool:end/, stderr);
  return stdout;
}

async function viaEvents(server) {
  const call = {
    session: 'a',
    server: 'posted',
    call: 1,
    tool: 'spill',
    arguments: { token: secret('posted') },
  };
  const error = { message: `${secret('posted')} has expired` };
  const events = [
    { ...call, type: 'tool:start' },
    { session: 'a', from: 'stderr', text: `refused ${secret('posted')}, password=${secret('stderr')}` },
    { ...call, type: 'tool:error', status: 'error', error },
    { session: 'a', type: 'server:disconnected', reason: `lost redis://:${secret('reason')}@cache` },
  ];
  assert.equal((await server.post('events', events)).status, 200);
}

/** Records elsewhere, and imports the revealed export. */
async function viaImport(box) {
  const env = { ...environment('imported'), ORIEL_HOME: box.path('elsewhere') };
  await box.run(tapped(SERVER), { input: conversation('file').join(''), env });
  await box.oriel(['export', '--reveal', '--out', 'revealed.jsonl'], { env });
  assert.match(readFileSync(box.path('revealed.jsonl'), 'utf8'), new RegExp(secret('imported')));
  await box.text('import', 'revealed.jsonl');
}

test('no secret comes out', async (t) => {
  const box = sandbox(t, { ORIEL_BROWSER: BROWSER });
  const [findings, folder] = [new Findings(), box.path('written')];
  mkdirSync(folder);
  const collector = await serveMock(box, ({ response, body }) => {
    findings.search('spans', body.toString('latin1'));
    response.end();
  });
  const [command, ...args] = SERVER;
  const careless = { command, args, env: environment('config') };
  const otlp = { endpoint: collector.origin, payloads: true };
  writeFileSync(box.path('oriel.config.json'), JSON.stringify({ servers: { careless }, otlp }));
  writeFileSync(box.path('.mcp.json'), JSON.stringify({ mcpServers: { careless } }));
  mkdirSync(box.path('.git'));

  const server = await startServe(box, ['--tools', 'all']);
  const subscriber = await subscribe(box, server, '?raw=1');
  await viaTap(box);
  const [url, events] = await Promise.all([
    viaProxy(box, findings),
    viaInterceptor(box),
    viaEvents(server),
    viaImport(box),
  ]);
  findings.search("the interceptor's events", events);
  const calls = await box.json('calls', 'method:tools/call');
  const [ids, sessions] = [calls.map(({ id }) => id), [...new Set(calls.map(({ session }) => session))]];
  const withPanel = calls.find(({ session, tool }) => session === 1 && tool === 'spill').id;
  assert.equal(sessions.length, 5);

  await t.test('the search finds them where they are revealed', async () => {
    const revealed = await box.text('export', '--reveal');
    const places = 'env argument header urlkey intercepted imported posted json matrix flag pair'.split(' ');
    for (const place of places) assert.ok(marksIn(revealed).includes(secret(place)), place);
    for (const pad of ['', 'a', 'ab']) assert.equal(marksIn(btoa(pad + secret('x'))).length, 1);
  });

  await t.test('commands', async () => {
    const live = ['--command', command, ...args.flatMap((it) => ['--arg', it]), '--tool'];
    const fixture = JSON.stringify({ accessToken: secret('fixture') });
    const operands = {
      FILTER: ['kind:all'],
      CALL: ids,
      SESSION: sessions,
      'SESSION|FILE': ['kind:all', 'revealed.jsonl'],
      A: ['revealed.jsonl'],
      B: [1],
      SERVER: ['careless'],
      import: [['revealed.jsonl']],
      sessions: [[], [1]],
      doctor: [[], [url]],
      replay: [
        [1, '--', ...SERVER],
        ['revealed.jsonl', '--server', 'careless'],
        [1, '--url', url],
      ],
      'capture-fixture': [
        ['--call', withPanel],
        [...live, 'spill'],
        [...live, 'fail'],
        [...live, 'crash'],
        ['--url', url, '--tool', 'spill'],
      ],
      mock: [[1], ['revealed.jsonl']],
      export: [[]],
      call: [
        ['inspect-call', `{"id":{"password":"${secret('typed')}"}}`],
        ['list-calls', `{"filter":"url:https://a:${secret('filter')}@b"}`],
      ],
      prune: [['--dry-run', '--all']],
    };
    // These serve, take no secret, or need an Angular project. A render is slow, and so has few lines.
    const except = 'demo tap proxy serve open help skills completions scan lint render'.split(' ');
    const lines = [
      ...(await commandLines(box, { operands, isWanted: (name) => !except.includes(name), folder })),
      ...[
        ['--call', withPanel],
        [...live, 'spill'],
        ['--html', SHOWING_PANEL, '--fixture', fixture],
      ].map((it) => ['render', '--json', ...it]),
      ['export', '--otlp'],
      ['calls', `url:https://a:${secret('filter')}@b`],
      ['proxy', `ftp://ann:${secret('badurl')}@127.0.0.1/?key=${secret('badurl')}`],
      ['proxy', url, '--header', `Authorization Bearer ${secret('badheader')}`],
      ['tap', '--', `missing --token ${secret('missing')}`],
    ];
    const run = async (args) => {
      const input = args[0] === 'mock' ? conversation('mock').join('') : '';
      const { stdout, stderr } = await box.oriel(args.map(String), { input, env: environment('shell') });
      findings.search(`oriel ${args.slice(0, 3).join(' ').slice(0, 40)}`, stdout + stderr);
      if (args[0] === 'render') assert.match(JSON.parse(stdout).text, /\[redacted]/, stderr);
    };
    const queue = lines.values();
    const work = async () => {
      for (const args of queue) await run(args);
    };
    await Promise.all([work(), work()]);
    assert.ok(lines.length > 100, `${lines.length} lines`);
  });

  await t.test('tools, over MCP and HTTP', async () => {
    const values = {
      id: ids,
      session: [...sessions.map(String), 'revealed.jsonl'],
      'send_spans.session': sessions,
      'pin_session.id': [1],
      'delete_session.id': [0],
      'replay.session': ['1'],
      filter: ['kind:all'],
      left: ['revealed.jsonl'],
      right: ['1'],
    };
    const { sdk } = await connect(box, 'v2-auto', [ORIEL, 'mcp', '--tools', 'all']);
    const offered = (await server.get('api/tools')).json.tools;
    const tools = offered.filter(
      ({ group }) => !/^(apps|source|analog|live|ssr|ngrx|redux|tanstackQuery)$/.test(group),
    );
    const uses = tools.flatMap((tool) => argumentsOf(tool, values).map((args) => [tool.name, args]));
    for (const [name, args] of uses) {
      findings.search(`${name} over MCP`, await sdk.callTool({ name, arguments: args }));
      findings.search(`${name} over HTTP`, (await server.post(`api/tools/${name}`, args)).text);
    }
    const fixture = { accessToken: secret('fixture') };
    const panel = await server.post('api/tools/render_panel', { html: SHOWING_PANEL, fixture, mode: 'dom' });
    assert.match(panel.json.text, /\[redacted]/);
    findings.search('render_panel', panel.text);
    const real = await server.post('api/tools/render_from_server', { server: 'careless', tool: 'spill' });
    findings.search('render_from_server', real.text);
    findings.search('processes', argumentsBelow(server.process.pid), ['tulip7', server.token]);
    await searchResources(findings, sdk, 1);
  });

  await t.test("the API, the panel's routes and events", async () => {
    findings.search('api/sessions', (await server.get('api/sessions')).text);
    const link = (await box.text('open', '--no-open')).split('#link=')[1].trim();
    const post = (route, body, authorization = '') =>
      send(`${server.url}api/panel/${route}`, {
        body,
        headers: { 'content-type': 'application/json', authorization },
      });
    const { credential } = JSON.parse((await post('sign-in', { link })).text);
    const routes = [
      ['sessions', { filters: [] }],
      ['rows', { filters: ['kind:all'] }],
      ['stats', { filters: [] }],
      ['problems', { filters: [] }],
      ['compare', { left: sessions[0], right: sessions[1], ignore: [] }],
      ['export', { filters: [], format: 'har' }],
      ['resend', { call: withPanel, arguments: '{}', server: 'careless', allow: [] }],
      ...ids.map((id) => ['call', { id }]),
    ];
    for (const [route, body] of routes) {
      const { status, text } = await post(route, { limit: 200, ...body }, `Bearer ${credential}`);
      assert.equal(status, 200, `${route}: ${text}`);
      findings.search(`the panel's ${route}`, text);
    }
    await subscriber.until('tool:error', ({ server }) => server === 'posted');
    findings.search('events', subscriber.events);
    findings.search('serve', server.process.stdout + server.process.stderr);
  });

  assert.notEqual(collector.seen.length, 0);
  findings.searchFiles(folder);
  // Payloads are stored as they are, and so are client configs from before a wrap.
  rmSync(box.path('oriel/backups'), { recursive: true, force: true });
  findings.searchFiles(box.orielHome, ['tulip8']);
  t.diagnostic(`${findings.ways} outputs were searched`);
  findings.assertNone();
});
