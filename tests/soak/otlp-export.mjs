// `export --otlp` sends a huge session in the memory that its start takes.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { ORIEL } from '../support/paths.mjs';
import { serveMock } from '../support/proxy.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { record } from '../support/store.mjs';

const CALLS = Number(process.env.SOAK_CALLS ?? 1_000_000);

test(`${CALLS} calls as spans`, async (t) => {
  const box = sandbox(t);
  await record(box, CALLS);
  const megabytes = [];
  const collector = await serveMock(box, ({ response }) => {
    collector.seen.length = 0;
    megabytes.push(
      execFileSync('ps', ['-o', 'rss=', '-p', String(sending.pid)], { encoding: 'utf8' }) / 1024,
    );
    response.end();
  });
  const sending = box.spawn([ORIEL, 'export', '--otlp', collector.origin, '--otlp-payloads']);
  await sending.end();
  assert.match(sending.stderr, new RegExp(`Sent ${CALLS} spans`));
  const [early, peak] = [Math.max(...megabytes.slice(0, megabytes.length / 4)), Math.max(...megabytes)];
  t.diagnostic(`${early.toFixed(1)} MiB in the first quarter, ${peak.toFixed(1)} MiB at most`);
  assert(peak < early + 10);
});
