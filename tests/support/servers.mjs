// Real MCP servers: two published ones, and the examples.

import { join } from 'node:path';
import { NODE, PYTHON, packageMain, ROOT, supportFile } from './paths.mjs';

const EVERYTHING = packageMain('@modelcontextprotocol/server-everything');

/** Commands that serve stdio. */
export const servers = {
  everything: [NODE, EVERYTHING, 'stdio'],
  filesystem: (folder) => [NODE, packageMain('@modelcontextprotocol/server-filesystem'), folder],
  kitchen: [NODE, join(ROOT, 'examples/servers/kitchen.ts')],
  kitchenPython: [PYTHON, join(ROOT, 'examples/servers/kitchen.py')],
};

// Left alone, server-everything listens on every interface, with a tool that prints its environment.
const confinedEverything = (mode) => [NODE, '--import', supportFile('loopback.mjs'), EVERYTHING, mode];

const HTTP_SERVERS = {
  everything: { command: confinedEverything('streamableHttp'), path: '/mcp' },
  everythingSse: { command: confinedEverything('sse'), path: '/sse' },
  kitchen: { command: [...servers.kitchen, '--port', '0'], path: '/mcp' },
  kitchenPython: { command: [...servers.kitchenPython, '--port', '0'], path: '/mcp' },
};

/** Starts one of `HTTP_SERVERS` on a free loopback port. Returns `{ url, process }`. */
export async function serveHttp(box, name) {
  const { command, path } = HTTP_SERVERS[name];
  const process = box.spawn(command, { env: { PORT: '0' } });
  const [origin] = await process.waitFor(/http:\/\/127\.0\.0\.1:[1-9]\d*(?=\D)/);
  return { url: origin + path, process };
}
