// The official conformance suite: through the proxy, and against Oriel's own server.

import assert from 'node:assert/strict';
import { globSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import { MODERN } from './support/clients.mjs';
import { CONFORMANCE } from './support/paths.mjs';
import { callsOf, startProxy } from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
import { startServe } from './support/serve.mjs';
import { serveHttp } from './support/servers.mjs';

/** `{ scenario: { passed, failed } }`. The exit status says nothing: most scenarios want special tools. */
async function score(box, suite, url) {
  const { stdout } = await box.run([...suite, '--url', url]);
  const summary = stripVTControlCharacters(stdout).split('=== SUMMARY')[1] ?? assert.fail(stdout);
  const rows = [...summary.matchAll(/(\S+): (\d+) passed, (\d+) failed/g)];
  return Object.fromEntries(
    rows.map(([, name, passed, failed]) => [name, { passed: +passed, failed: +failed }]),
  );
}

for (const [era, serverName, flags, leastPassed] of [
  ['legacy', 'everything', [], 10],
  ['modern', 'kitchen', ['--requirements', MODERN], 80],
]) {
  test(`the ${era} suite scores through the proxy at least what it scores direct`, async (t) => {
    const box = sandbox(t);
    const suite = [...CONFORMANCE[era], 'server', ...flags];
    const direct = await score(box, suite, (await serveHttp(box, serverName)).url);
    const proxy = await startProxy(box, (await serveHttp(box, serverName)).url);
    const proxied = await score(box, suite, proxy.url);
    await proxy.stop();

    t.diagnostic(`direct ${JSON.stringify(direct.Total)}, proxied ${JSON.stringify(proxied.Total)}`);
    assert.ok(direct.Total.passed >= leastPassed, 'the suite reached the server');
    for (const [scenario, { passed, failed }] of Object.entries(direct)) {
      assert.ok(proxied[scenario].passed >= passed && proxied[scenario].failed <= failed, scenario);
    }
    assert.ok((await callsOf(box)).some(({ method, status }) => method === 'tools/list' && status === 'ok'));
  });
}

// The other scenarios need tools, prompts and resources with fixed names, or capabilities that Oriel lacks.
const LISTS = ['tools-list', 'prompts-list', 'resources-list', 'server-sse-multiple-streams'];
for (const [era, flags, scenarios] of [
  ['legacy', [], [...LISTS, 'server-initialize', 'ping']],
  [
    'modern',
    ['--requirements', MODERN],
    [
      ...LISTS,
      'caching',
      'sep-2164-resource-not-found',
      'http-header-validation',
      'input-required-result-unsupported-methods',
    ],
  ],
]) {
  test(`oriel serve passes what applies of the ${era} suite`, async (t) => {
    const box = sandbox(t);
    const server = await startServe(box);
    // The suite cannot send a token, so the proxy adds it. tests/serve.test.mjs covers rebinding.
    const front = await startProxy(box, `${server.url}__mcp`, [
      '--header',
      `Authorization: Bearer ${server.token}`,
    ]);
    const scores = await score(box, [...CONFORMANCE[era], 'server', ...flags, '-o', 'results'], front.url);
    for (const name of scenarios) assert(scores[name].passed > 0 && scores[name].failed === 0, name);
    if (era === 'legacy') return;
    const [stateless] = globSync(box.path('results/*server-stateless*/checks.json'));
    const failures = JSON.parse(readFileSync(stateless, 'utf8')).filter(({ status }) => status === 'FAILURE');
    assert.deepEqual(
      failures.filter(({ errorMessage }) => !errorMessage.startsWith('Not testable')),
      [],
    );
    assert(scores['server-stateless'].passed >= 20);
  });
}
