// JSON-RPC as raw lines, for tests that care about bytes or need no SDK.

import { NODE, supportFile } from './paths.mjs';
import { tapped } from './sandbox.mjs';

export const line = (message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`;
export const request = (id, method, params = {}) => line({ id, method, params });
export const toolCall = (id, name, args = {}) => request(id, 'tools/call', { name, arguments: args });
export const reply = (id, result = {}) => line({ id, result });

export const initialize = (id = 0) =>
  request(id, 'initialize', {
    protocolVersion: '2025-11-25',
    capabilities: {},
    clientInfo: { name: 'raw', version: '1.0.0' },
  });

/** `count` calls of `echo`, with ids from 1. */
export const echoCalls = (count, text = 'hello') =>
  Array.from({ length: count }, (_, i) => toolCall(i + 1, 'echo', { text })).join('');

export const puppet = (...flags) => [NODE, supportFile('puppet.mjs'), ...flags];

/** A server that starts at once and keeps up with any flood: it answers with the params. It buffers until EOF. */
export const MIRROR = ['sed', 's/"method":"[^"]*","params"/"result"/'];
/** What `MIRROR` answers. */
export const mirrored = (requests) => requests.replace(/"method":"[^"]*","params"/g, '"result"');

/** Starts a tap on a command that runs the puppet, and waits for the puppet. */
export async function tapPuppet(box, { server = puppet(), flags, ...options } = {}) {
  const tap = box.spawn(tapped(server, flags), options);
  const [, pid] = await tap.waitFor(/ready (\d+)\n/);
  return Object.assign(tap, { serverPid: Number(pid), tree: box.watch(tap.pid) });
}

/** Sends a request and waits for the puppet's answer. */
export async function ask(tap, requestLine) {
  tap.write(requestLine);
  await tap.waitFor(new RegExp(`"id":${JSON.parse(requestLine).id},"jsonrpc":"2.0"}`));
}
