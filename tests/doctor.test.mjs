import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import * as auth from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { NODE, ORIEL } from './support/paths.mjs';
import { sendJson, serveMock } from './support/proxy.mjs';
import { jsonLines, sandbox } from './support/sandbox.mjs';
import { serveHttp } from './support/servers.mjs';
import { record, storeFile } from './support/store.mjs';

async function doctor(box, args = [], options = {}) {
  const { code, stdout, stderr } = await box.oriel(['doctor', ...args, '--json'], options);
  const checks = jsonLines(stdout);
  assert.equal(code, checks.some(({ status }) => status === 'error') ? 1 : 0, stderr);
  const said = (status) =>
    checks.filter((it) => it.status === status).map((it) => `${it.check}: ${it.message}`);
  return { checks, said, stdout };
}

test('it reports on the machine, and names each thing that is broken', async (t) => {
  const box = sandbox(t, { ORIEL_BROWSER: NODE });
  const fresh = await doctor(box);
  assert.deepEqual(
    [...new Set(fresh.checks.map((it) => it.check))],
    ['browser', 'store', 'ports', 'project', 'clients'],
  );
  assert.deepEqual(fresh.said('error'), []);

  await record(box, 1);
  const serve = box.spawn([ORIEL, 'serve', '--port', '0', '--no-open']);
  const [url] = await serve.waitFor(/http:\/\/127\.0\.0\.1:\d+\//);
  const tap = (command, program) => ({ command, args: ['tap', '--', program] });
  const mcpServers = {
    plain: { command: 'node' },
    tapped: tap(ORIEL, 'node'),
    typo: tap(ORIEL, 'nodde'),
    homeless: tap(ORIEL, '~/bin/server'),
    moved: tap(box.path('old/oriel'), 'node'),
  };
  writeFileSync(box.path('.mcp.json'), JSON.stringify({ mcpServers }));
  const used = await doctor(box);
  assert.match(used.said('ok').join('\n'), /store: .*1 session.*5 servers.*tapped: wrapped/s);
  assert(used.said('ok').some((line) => line.includes(url)));
  assert.match(used.said('info').join(), /plain: not wrapped; to record it, run oriel wrap plain/);
  assert.match(
    used.said('warning').join(),
    /typo: its program nodde is not found.*homeless: .* is not found/,
  );
  assert.match(used.said('error').join(), /^Claude Code: +moved: cannot start, since its tap .* is gone$/);

  const broken = sandbox(t, { ORIEL_BROWSER: 'no-such-browser' });
  mkdirSync(storeFile(broken), { recursive: true });
  writeFileSync(broken.path('oriel.config.json'), '{"otpl": {}}');
  writeFileSync(broken.path('.mcp.json'), '{\n"mcpServers": {');
  const { code, stdout } = await broken.oriel(['doctor']);
  assert.equal(code, 1);
  assert.match(stdout, /Broken: browser, store, project, Claude Code\.\n$/);
  assert.match(stdout, /\.mcp\.json: line 2/);
});

test("the SDK's auth router is healthy, and is only read", async (t) => {
  const box = sandbox(t);
  const app = createMcpExpressApp();
  const server = app.listen(0, '127.0.0.1');
  box.defer(() => server.close().closeAllConnections());
  await once(server, 'listening');
  const url = new URL(`http://127.0.0.1:${server.address().port}/mcp`);
  const [provider, seen] = [new DemoInMemoryAuthProvider(), []];
  server.prependListener('request', (request) => seen.push(`${request.method} ${request.url}`));
  app.use(auth.mcpAuthRouter({ provider, issuerUrl: new URL(url.origin), resourceServerUrl: url }));
  const resourceMetadataUrl = auth.getOAuthProtectedResourceMetadataUrl(url);
  app.use('/mcp', requireBearerAuth({ verifier: provider, resourceMetadataUrl }));

  const { checks } = await doctor(box, [url.href]);
  assert.deepEqual(
    checks.map((it) => `${it.status} ${it.check}`),
    ['server', 'challenge', 'resource metadata', 'issuer metadata', 'PKCE', 'registration']
      .map((step) => `ok ${step}`)
      .concat('info recording'),
  );
  assert.match(checks.at(-1).message, /oriel tap .* mcp-remote/);
  assert.deepEqual(seen, [
    'POST /mcp',
    'GET /.well-known/oauth-protected-resource/mcp',
    'GET /.well-known/oauth-authorization-server',
  ]);
});

test('servers without sign-in need none', async (t) => {
  const box = sandbox(t);
  for (const name of ['kitchen', 'everythingSse']) {
    const { said } = await doctor(box, [(await serveHttp(box, name)).url]);
    assert.match(said('ok').join(), /asks for no sign-in/, name);
    assert.match(said('info').join(), /oriel proxy http/);
  }
});

test('each broken step is named', async (t) => {
  const box = sandbox(t);
  let answers;
  const answer = ({ request, response }) => {
    const { status = 200, headers, html, ...json } = answers[request.url.split('?')[0]] ?? { status: 404 };
    if (html) response.writeHead(status, { 'content-type': 'text/html' }).end(html);
    else sendJson(response, json, status, headers);
  };
  const [server, login, gone] = await Promise.all([0, 1, 2].map(() => serveMock(box, answer)));
  gone.close();
  const [MCP, RESOURCE] = ['/mcp', '/.well-known/oauth-protected-resource'];
  const ISSUER = '/tenant/.well-known/openid-configuration';
  const issuer = `${login.origin}/tenant`;
  const challenge = (value) => ({ headers: { 'www-authenticate': value } });
  const healthy = {
    [MCP]: {
      status: 401,
      ...challenge(`Bearer realm="a, b", resource_metadata="${server.origin}${RESOURCE}"`),
    },
    [RESOURCE]: { resource: server.url, authorization_servers: [issuer] },
    [ISSUER]: {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
      client_id_metadata_document_supported: true,
    },
  };
  for (const [path, change, expected] of [
    [MCP, {}, /^$/],
    [MCP, { status: 404 }, /^error server: .*404/],
    [MCP, { status: 200, html: '<h1>Welcome' }, /^error server: .*neither an MCP reply/],
    [MCP, { status: 302, headers: { location: `${issuer}/login` } }, /^error server: .*redirect/],
    [MCP, { status: 403 }, /^error challenge: .*403/],
    [MCP, challenge('Basic realm="x"'), /^error challenge: .*Basic/],
    [MCP, challenge('Bearer resource_metadata="/relative"'), /^error challenge: .*not an absolute/],
    [MCP, challenge('Bearer'), /^warning challenge: .*no resource_metadata.*$/],
    [MCP, { headers: {} }, /^warning challenge: .*no WWW-Authenticate.*$/],
    [RESOURCE, { status: 401 }, /^error resource metadata: .*401/],
    [RESOURCE, { html: '<h1>App' }, /^error resource metadata: .*not a JSON object/],
    [RESOURCE, { resource: undefined }, /^error resource metadata: .*has no resource/],
    [RESOURCE, { resource: login.url }, /^error resource metadata: .*is about/],
    [RESOURCE, { resource: server.origin }, /^warning resource metadata: .*strict clients.*$/],
    [RESOURCE, { authorization_servers: [] }, /^error resource metadata: .*no authorization_servers/],
    [RESOURCE, { authorization_servers: [gone.origin] }, /^error issuer metadata: .*refused/],
    [
      ISSUER,
      { status: 404 },
      /^error issuer metadata: .*oauth-authorization-server\/tenant: .*404.*\n.*\n.*404/,
    ],
    [ISSUER, { issuer: login.origin }, /^error issuer metadata: .*says that its issuer is/],
    [ISSUER, { issuer: `${issuer}/` }, /^warning issuer metadata: .*$/],
    [ISSUER, { token_endpoint: undefined }, /^error issuer metadata: .*has no token_endpoint/],
    [ISSUER, { response_types_supported: ['token'] }, /^error issuer metadata: .*code/],
    [ISSUER, { code_challenge_methods_supported: ['plain'] }, /^error PKCE: .*S256/],
    [ISSUER, { client_id_metadata_document_supported: false }, /^warning registration: .*$/],
  ]) {
    answers = { ...healthy, [path]: { ...healthy[path], ...change } };
    const { checks, stdout } = await doctor(box, [`${server.url}?api_key=hunter2hunter2`]);
    const faults = checks.filter(({ status }) => status === 'error' || status === 'warning');
    assert.match(faults.map((it) => `${it.status} ${it.check}: ${it.message}`).join('\n'), expected, stdout);
    assert(!stdout.includes('hunter2'));
  }
  assert(login.seen.every(({ request }) => request.method === 'GET' && !request.url.includes('hunter2')));

  const { stdout } = await box.oriel(['doctor', gone.url]);
  assert.match(stdout, /^error +server +cannot reach .*\nskipped +challenge.*Broken: server\.\n$/s);
});
