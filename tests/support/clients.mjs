// The official SDKs' clients behind one interface.

import { createInterface } from 'node:readline';
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport as SseV1 } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { PYTHON, supportFile } from './paths.mjs';

export const MODERN = '2026-07-28';
/** What every client's model says when it is sampled, and what its user fills in when asked. */
export const SAMPLED_TEXT = 'Lentil stew.';
export const ELICITED = { name: 'Guest' };

const CLIENTS = {
  v1: connectV1,
  'v2-legacy': (...args) => connectV2('legacy', ...args),
  'v2-modern': (...args) => connectV2({ pin: MODERN }, ...args),
  'v2-auto': (...args) => connectV2('auto', ...args),
  'python-legacy': (...args) => connectPython('legacy', ...args),
  'python-modern': (...args) => connectPython(MODERN, ...args),
  'python-auto': (...args) => connectPython('auto', ...args),
};

/**
 * Connects one of `CLIENTS`, which gives `kind` as its name, and closes it with the sandbox.
 * `target` is a command (an array), a Streamable HTTP URL, or `{ url, sse, headers }`.
 *
 * The client has `listTools()`, `callTool(name, args, { onProgress, signal })`, `close()` and, for
 * TypeScript, the SDK's own client as `sdk`.
 */
export async function connect(box, kind, target) {
  const client = await CLIENTS[kind](box, { name: kind, version: '1.0.0' }, describe(box, target));
  box.defer(() => client.close());
  return client;
}

/** The text of a tool's result. */
export const textOf = (result) => result.content.map((block) => block.text ?? '').join('');

function describe(box, target) {
  if (!Array.isArray(target)) return typeof target === 'string' ? { url: target } : target;
  return { command: target[0], args: target.slice(1), env: box.env, cwd: box.dir };
}

function transport({ url, sse, headers, ...stdio }, Stdio, Http, Sse) {
  if (!url) return new Stdio({ ...stdio, stderr: 'ignore' });
  return new (sse ? Sse : Http)(new URL(url), { requestInit: { headers } });
}

const capabilities = { sampling: {}, elicitation: { form: {} } };
const sample = () => ({ role: 'assistant', model: 'test', content: { type: 'text', text: SAMPLED_TEXT } });
const elicit = () => ({ action: 'accept', content: ELICITED });

function typescriptClient(sdk, callTool) {
  return {
    sdk,
    listTools: async () => (await sdk.listTools()).tools,
    callTool: (name, args = {}, { onProgress, signal } = {}) =>
      callTool({ name, arguments: args }, { onprogress: onProgress, signal }),
    close: () => sdk.close(),
  };
}

async function connectV1(_box, info, target) {
  const sdk = new ClientV1(info, { capabilities });
  sdk.setRequestHandler(CreateMessageRequestSchema, sample);
  sdk.setRequestHandler(ElicitRequestSchema, elicit);
  await sdk.connect(transport(target, StdioV1, HttpV1, SseV1));
  return typescriptClient(sdk, (params, options) => sdk.callTool(params, undefined, options));
}

async function connectV2(mode, _box, info, target) {
  const sdk = new v2.Client(info, { capabilities, versionNegotiation: { mode } });
  sdk.setRequestHandler('sampling/createMessage', sample);
  sdk.setRequestHandler('elicitation/create', elicit);
  await sdk.connect(transport(target, StdioV2, v2.StreamableHTTPClientTransport, v2.SSEClientTransport));
  return typescriptClient(sdk, (params, options) => sdk.callTool(params, options));
}

async function connectPython(mode, box, info, target) {
  const config = { mode, info, target, sample: sample(), elicit: elicit() };
  const python = box.spawn([PYTHON, supportFile('client.py'), JSON.stringify(config)]);
  const send = (order) => python.write(`${JSON.stringify(order)}\n`);
  const open = new Map();
  createInterface(python.child.stdout).on('line', (line) => {
    const { id, progress, error, result } = JSON.parse(line);
    const { resolve, reject, onProgress } = open.get(id);
    if (progress) onProgress?.(progress);
    else if (error) reject(new Error(error));
    else resolve(result);
  });
  const ask = (order, { onProgress, signal } = {}) =>
    new Promise((resolve, reject) => {
      const id = open.size;
      open.set(id, { resolve, reject, onProgress });
      python.closed.then(() => reject(new Error(`the Python client ended: ${python.stderr}`)), reject);
      signal?.addEventListener('abort', () => send({ id, do: 'cancel' }));
      send({ id, ...order, progress: Boolean(onProgress) });
    });
  await ask({ do: 'connect' });
  return {
    listTools: async () => (await ask({ do: 'list' })).tools,
    callTool: (name, args = {}, options) => ask({ do: 'call', name, args }, options),
    close: () => python.end(),
  };
}
