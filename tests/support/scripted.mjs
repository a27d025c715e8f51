// Sessions whose every byte a test decides.

import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { tapped } from './sandbox.mjs';
import { until } from './until.mjs';

/** Records one call after another, each as `[method, params, result]` in JSON text. */
export async function record(box, calls) {
  const message = (id, members) => `{"jsonrpc":"2.0","id":${id},${members}}\n`;
  for (const [id, [, , result]] of calls.entries())
    writeFileSync(box.path(`reply-${id}`), message(id, `"result":${result}`));
  const tap = box.spawn(tapped(['sh', '-c', 'n=0; while read -r _; do cat reply-$n; n=$((n + 1)); done']));
  for (const [id, [method, params]] of calls.entries()) {
    tap.write(message(id, `"method":"${method}","params":${params}`));
    await until('the reply', () => tap.stdout.split('\n').length > id + 1);
  }
  assert.equal((await tap.end()).code, 0, tap.stderr);
}

/** A call for `record` that lists the tool `get`. */
export const listing = (inputSchema) => [
  'tools/list',
  '{}',
  `{"tools":[{"name":"get","inputSchema":${inputSchema}}]}`,
];

/** A call for `record` of the tool `get`. */
export const getting = (args, result = '{"content":[]}') => [
  'tools/call',
  `{"name":"get","arguments":${args}}`,
  result,
];
