// The official conformance suite must pass through the proxy every check that it passes direct.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { stripVTControlCharacters } from 'node:util';
import { MODERN } from './support/clients.mjs';
import { CONFORMANCE } from './support/paths.mjs';
import { callsOf, startProxy } from './support/proxy.mjs';
import { sandbox } from './support/sandbox.mjs';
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
