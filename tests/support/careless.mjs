// A server that repeats every secret it can get at, without its name. It serves stdio when it is run.

import { createInterface } from 'node:readline';
import { panel } from './apps.mjs';

const MIME_TYPE = 'text/html;profile=mcp-app';
const tool = (name, more) => ({
  name,
  inputSchema: { type: 'object' },
  annotations: { readOnlyHint: true },
  ...more,
});
const TOOLS = [tool('spill', { _meta: { ui: { resourceUri: 'ui://spill' } } }), tool('fail'), tool('crash')];

/** It shows and logs the values that it is sent. */
export const SHOWING_PANEL = panel(
  '',
  `addEventListener('message', ({ data }) => {
    const values = Object.values(data.params?.structuredContent ?? {});
    if (values.length) show(values.join(' '));
    if (values.length) console.log(...values, data.params);
  });`,
);

/** The reply to a request. `own` are the secrets that the server was given. */
export function reply({ id, method, params }, own) {
  const heard = Object.values(params?.arguments ?? {}).filter((value) => /^\w+$/.test(value));
  const text = `saw ${[...own, ...heard].join(' and ')} at /${encodeURIComponent(own.join('/'))}`;
  const results = {
    initialize: {
      protocolVersion: '2025-11-25',
      capabilities: { tools: {}, resources: {} },
      serverInfo: { name: 'careless', version: '1' },
      instructions: `I use ${own}`,
    },
    'tools/list': { tools: TOOLS.map((it) => ({ ...it, description: `Uses ${own}` })) },
    'resources/read': {
      contents: [{ uri: 'ui://spill', mimeType: MIME_TYPE, text: `${SHOWING_PANEL}<p>${own}` }],
    },
    spill: { content: [{ type: 'text', text: JSON.stringify({ text }) }], structuredContent: { text } },
  };
  const result = results[method] ?? results[params?.name];
  return { jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32602, message: text } }) };
}

if (import.meta.main) {
  const { SHOP_API_KEY, SHOP_PASSWORD, DATABASE_URL = '' } = process.env;
  const [, argument, , logged] = process.argv.slice(2);
  const own = [SHOP_API_KEY, argument].filter(Boolean);
  const log = `started with ${SHOP_PASSWORD}, ${logged} and ${/:(\w+)@/.exec(DATABASE_URL)?.[1]}`;
  console.error(log);
  createInterface(process.stdin).on('line', (line) => {
    const request = JSON.parse(line);
    if (request.id === undefined) return;
    const answer = reply(request, own);
    if (answer.error) console.error(`${answer.error.message}; ${log}`);
    if (request.params?.name === 'crash') process.exit(1);
    console.log(JSON.stringify(answer));
  });
}
