// SOAK_CALLS sets how many calls each tap sends.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { ORIEL } from '../support/paths.mjs';
import { echoCalls, MIRROR, mirrored } from '../support/rpc.mjs';
import { sandbox, tapped } from '../support/sandbox.mjs';
import { fileBytes, MIB, openStore, record, sessions, storeFile } from '../support/store.mjs';
import { until } from '../support/until.mjs';

const TAPS = 20;
const CALLS = Number(process.env.SOAK_CALLS ?? 50_000);

/** The ids of the calls that `calls --follow` has shown as answered. Its output is too much to keep. */
function follow(box) {
  const follower = spawn(ORIEL, ['calls', '--follow', '--json'], {
    env: box.env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  box.defer(() => follower.kill());
  const answered = new Set();
  createInterface(follower.stdout).on('line', (line) => {
    const { id, status } = JSON.parse(line);
    if (status === 'ok') answered.add(id);
  });
  return answered;
}

for (const [size, count, text] of [
  ['small', CALLS, 'lorem ip'.repeat(8)],
  ['1 MiB', Math.ceil(CALLS / 2000), 'lorem ip'.repeat(MIB / 8)],
]) {
  test(`twenty taps flood ${size} calls past a follower: none is missed, and the log stays under 64 MiB`, async (t) => {
    const box = sandbox(t);
    const requests = echoCalls(count, text);
    writeFileSync(box.path('requests'), requests);
    writeFileSync(box.path('answers'), mirrored(requests));
    await record(box, 1, { name: 'first' });
    const answered = follow(box);
    await until('the follower', () => answered.size);

    let largestLog = 0;
    const watch = setInterval(() => {
      largestLog = Math.max(largestLog, fileBytes(`${storeFile(box)}-wal`));
    }, 2);
    box.defer(() => clearInterval(watch));
    const flood = [
      'sh',
      '-c',
      '"$@" < requests | cmp - answers',
      'sh',
      ...tapped(MIRROR, ['--name', 'flood']),
    ];
    for (const { code, stdout, stderr } of await Promise.all(
      Array.from({ length: TAPS }, () => box.run(flood)),
    )) {
      assert.deepEqual([code, stdout, stderr], [0, '', '']);
    }

    const stored = await sessions(box, 'server:flood');
    assert.equal(stored.length, TAPS);
    for (const session of stored) {
      assert.partialDeepStrictEqual(session, {
        calls: count,
        frames: 2 * count,
        failures: 0,
        missedFrames: 0,
      });
    }
    const store = openStore(box, { readOnly: true });
    box.defer(() => store.close());
    const total = TAPS * count + 1;
    assert.equal(
      store.prepare('SELECT sum(last_frame - first_frame + 1) AS n FROM blocks').get().n,
      2 * total,
    );
    await until(
      () => `the follower, at ${answered.size} of ${total}`,
      () => answered.size === total,
      { timeoutMs: 600_000 },
    );
    t.diagnostic(`largest log: ${(largestLog / MIB).toFixed(1)} MiB`);
    assert(largestLog > 0 && largestLog < 64 * MIB, `the log reached ${largestLog} bytes`);
  });
}
