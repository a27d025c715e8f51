// A stdio server with no SDK, which misbehaves to order. It prints `ready PID` on stderr once it has started.
//
//   --stubborn  outlives EOF and SIGTERM
//   --signals   prints `got SIGNAL` on stderr instead of ending

import { writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const send = (message) => process.stdout.write(`${JSON.stringify({ ...message, jsonrpc: '2.0' })}\n`);
const held = [];

const TOOLS = {
  echo: ({ text }) => text,
  large: ({ bytes }) => 'lorem ip'.repeat(Math.ceil(bytes / 8)),
  wait: ({ ms }) => sleep(ms, 'waited'),
  hold: () => new Promise((resolve) => held.push(resolve)),
  release() {
    for (const resolve of held.splice(0)) resolve('held');
    return 'released';
  },
  crash({ stderr, code, signal }) {
    writeSync(2, stderr);
    if (!signal) process.exit(code);
    process.kill(process.pid, signal);
    return sleep(60_000);
  },
};

async function answer({ method, params }) {
  if (method === 'initialize') {
    const serverInfo = { name: 'puppet', version: '1.2.3' };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  if (method !== 'tools/call') return {};
  return { content: [{ type: 'text', text: await TOOLS[params.name](params.arguments) }] };
}

createInterface(process.stdin).on('line', async (line) => {
  const request = JSON.parse(line);
  // The id goes last, as the TypeScript SDK writes it.
  if (request.id !== undefined) send({ result: await answer(request), id: request.id });
});

if (process.argv.includes('--stubborn')) {
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 60_000);
}
if (process.argv.includes('--signals')) {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR2']) {
    process.on(signal, () => writeSync(2, `got ${signal}\n`));
  }
}
writeSync(2, `ready ${process.pid}\n`);
