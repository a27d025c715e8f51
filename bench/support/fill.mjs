// Fills a store through the real tap. As a program, it fills a folder that you can then use as ORIEL_HOME:
//
//   ORIEL_BIN=target/release/oriel node bench/support/fill.mjs FOLDER CALLS

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { NODE } from '../../tests/support/paths.mjs';
import { initialize, request } from '../../tests/support/rpc.mjs';
import { Sandbox, tapped } from '../../tests/support/sandbox.mjs';
import { callParams } from './workload.mjs';

const SERVERS = ['files', 'tracker', 'database', 'docs'];
const CALLS_PER_SESSION = 5000;
const IN_FLIGHT = 64;

/** Adds exactly `calls` calls, handshakes included, to the sandbox's store. */
export async function fill(box, calls) {
  for (let first = 0, session = 0; first < calls; first += CALLS_PER_SESSION, session++) {
    await record(box, SERVERS[session % SERVERS.length], first, Math.min(first + CALLS_PER_SESSION, calls));
  }
}

async function record(box, name, first, end) {
  const [program, ...args] = tapped([NODE, join(import.meta.dirname, 'workload.mjs'), name]);
  const tap = spawn(program, args, { cwd: box.dir, env: box.env, stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(tap, 'close');
  let [sent, answered] = [first + 1, first];
  tap.stdin.write(initialize(first));
  for await (const _ of createInterface(tap.stdout)) {
    if (++answered === end) tap.stdin.end();
    if (sent - answered > IN_FLIGHT / 2) continue;
    let batch = '';
    for (; sent < end && sent - answered < IN_FLIGHT; sent++)
      batch += request(sent, 'tools/call', callParams(sent));
    if (batch) tap.stdin.write(batch);
  }
  assert.deepEqual(await closed, [0, null]);
  assert.equal(answered, end);
}

if (import.meta.main) {
  const [folder, calls] = process.argv.slice(2);
  assert(folder && Number(calls) > 0, 'usage: fill.mjs FOLDER CALLS');
  const box = new Sandbox({ ORIEL_HOME: resolve(folder) });
  await fill(box, Number(calls)).finally(() => box.close());
}
